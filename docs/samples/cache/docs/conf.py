extensions = ["sphinxcontrib_relayviz"]
relayviz_cache_dir = "relayviz-cache"
