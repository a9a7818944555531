from biomarker_portal.settings.application import *  # noqa: F403
from biomarker_portal.settings.deployment import *  # noqa: F403
