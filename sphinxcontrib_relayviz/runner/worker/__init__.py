"""What runs in the model's interpreter: the standard library and TVM alone.

``boot`` starts a ``server``, which imports TVM once and gives each job to a new process. There,
``execute`` runs the snippets.
"""
