from plugin_tools import forget_registrations, install  # noqa: F401
