from .site.urls import base_urls as base_urls
