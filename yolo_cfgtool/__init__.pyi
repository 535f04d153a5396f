# The public names. `__init__.py` reads this list.
from .anchors.search import fit_anchors as fit_anchors
from .anchors.visibility import Visibility as Visibility
from .commands.audit import audit as audit
from .commands.autoanchor import AutoAnchor as AutoAnchor
from .commands.check import Verdict as Verdict, check as check
from .commands.compare import Comparison as Comparison, compare as compare, update_from as update_from
from .commands.evaluate import evaluate as evaluate
from .commands.export import Export as Export, export as export
from .commands.lint import lint as lint
from .commands.predict import Prediction as Prediction, Predictions as Predictions, predict as predict
from .commands.prepare import Prepared as Prepared, prepare as prepare
from .commands.rewrite import Rewrite as Rewrite
from .commands.update import Change as Change, update as update
from .commands.weights import Weights as Weights
from .core.errors import (
    CfgToolError as CfgToolError,
    ConfigError as ConfigError,
    ImageError as ImageError,
    LabelError as LabelError,
    MissingDataError as MissingDataError,
    OptionError as OptionError,
    ResultsError as ResultsError,
    TensorError as TensorError,
    WriteError as WriteError,
)
from .core.model import Fit as Fit, Head as Head
from .core.problems import Problem as Problem
from .dataset.labels import Labels as Labels, load_labels as load_labels
from .dataset.load import load_dataset as load_dataset
from .dataset.model import Count as Count, Dataset as Dataset, LabelledImage as LabelledImage
from .decoding.decoding import decode as decode
from .decoding.detections import Detections as Detections
from .decoding.encoding import encode as encode
from .decoding.explain import explain as explain
from .decoding.probing import probe as probe
from .evaluation.summary import ClassScore as ClassScore, Difference as Difference, Evaluation as Evaluation
from .inference.detector import Detector as Detector
from .models import load_config as load_config
from .models.model import Config as Config, Cost as Cost
from .rules.summary import Alternative as Alternative, Audit as Audit, SplitSummary as SplitSummary

__version__: str
