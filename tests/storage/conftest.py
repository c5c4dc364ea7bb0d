from plugin_tools import forget_registrations  # noqa: F401
