from foldseek_files import foldseek  # noqa: F401
from plugin_tools import forget_registrations  # noqa: F401
