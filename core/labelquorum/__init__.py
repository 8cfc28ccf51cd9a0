"""Agreement, error bounds and consensus. Each name is loaded on first use, so importing the package is instant."""

from importlib import import_module
from typing import TYPE_CHECKING

_NAMES = {
    "errors": ("InputError",),
    "settings": ("Settings",),
    "notebook": ("Outcome", "analyze"),
    "answers.masks.arrays": ("vote_masks",),
    "stats.label_model.table": ("vote_labels",),
    "stats.tables": (
        "accuracies",
        "cohen_kappa",
        "error_bounds",
        "fleiss_kappa",
        "gwet_ac",
        "intraclass_correlation",
        "krippendorff_alpha",
        "voter_forecast",
        "voting_curve",
    ),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}

if TYPE_CHECKING:
    from labelquorum.answers.masks.arrays import vote_masks as vote_masks
    from labelquorum.errors import InputError as InputError
    from labelquorum.notebook import Outcome as Outcome
    from labelquorum.notebook import analyze as analyze
    from labelquorum.settings import Settings as Settings
    from labelquorum.stats.label_model.table import vote_labels as vote_labels
    from labelquorum.stats.tables import accuracies as accuracies
    from labelquorum.stats.tables import cohen_kappa as cohen_kappa
    from labelquorum.stats.tables import error_bounds as error_bounds
    from labelquorum.stats.tables import fleiss_kappa as fleiss_kappa
    from labelquorum.stats.tables import gwet_ac as gwet_ac
    from labelquorum.stats.tables import intraclass_correlation as intraclass_correlation
    from labelquorum.stats.tables import krippendorff_alpha as krippendorff_alpha
    from labelquorum.stats.tables import voter_forecast as voter_forecast
    from labelquorum.stats.tables import voting_curve as voting_curve
else:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
