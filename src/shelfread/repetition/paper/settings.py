"""The method's constants."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PaperSettings:
    visual_words: int = 300
    spatial_bins: int = 4
    deviations: float = 1.5  # the chi-squared threshold lies this far below the mean
    size_ratio: float = 4 / 3
    cell_size: tuple[float, float] = 1.5, 3.0  # in widths and heights of the template; cells overlap by half
    inliers: int = 20  # a match needs more than this

    # The ablations switch these off.
    by_appearance: bool = True
    by_size: bool = True
    by_overlap: bool = True
    matching: bool = True

    # The paper gives no value for these.
    suppression: float = 0.3  # the intersection over union above which two proposals are one
    ratio_test: float = 0.8
    reprojection: float = 0.1  # an inlier's error, in heights of the template, and at least three pixels
    template_features: int = 300  # at most so many are matched, evenly chosen; a huge box has thousands
    most_clustered: int = 5000  # all pairs are compared, so any weaker proposals stay singletons
