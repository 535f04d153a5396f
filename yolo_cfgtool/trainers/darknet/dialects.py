"""What each fork of darknet reads in a cfg, taken from its parser."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class Dialect:
    """How one fork reads a cfg."""

    keys: Mapping[str, frozenset[str]] = field(default_factory=dict)  # by section
    activations: frozenset[str] = frozenset()
    strict: bool = False  # it keeps inner blanks, cuts values at #, reads lists as digits, and stops at the rest
    keeps_cr: bool = False
    counts_every_comma: bool = False  # also in the comment after a head's list, and writes past a full list
    batchnorm_biases: bool = True  # are among the weights of a [batchnorm]
    strided_shortcuts: bool = False  # a shortcut may join layers of different sizes
    shortcut_normalisations: tuple[str, ...] = ("relu", "avg_relu", "softmax")  # that its weights may have


def _keys(in_any_layer: str, sections: Mapping[str, str]) -> dict[str, frozenset[str]]:
    return {
        name: frozenset(f"{section_keys} {in_any_layer * (name != 'net')}".split())
        for name, section_keys in sections.items()
    }


_NET = """B1 B2 adam angle aspect batch burn_in channels decay eps exposure gamma height hue inputs learning_rate
    max_batches momentum policy power saturation scale scales step steps subdivisions time_steps width"""
_CONVOLUTION = "activation batch_normalize binary dot filters flipped groups pad padding size stride xnor"
_YOLO = "anchors classes ignore_thresh jitter map mask max num random truth_thresh"
_OLD_HEAD = """class_scale classes coord_scale coords jitter max noobject_scale num object_scale random rescore
    softmax sqrt"""
_REGION = f"{_OLD_HEAD} absolute anchors bias_match classfix log map mask_scale thresh tree"
_IN_ALL = {
    "avgpool": "",
    "connected": "activation batch_normalize output",
    "lstm": "batch_normalize output",
    "softmax": "groups noloss spatial temperature tree",
    "upsample": "scale stride",
}
_BEFORE_HANK_AI = {
    "activation": "activation",
    "batchnorm": "",
    "crop": "angle crop_height crop_width exposure flip noadjust saturation shift",
    "local": "activation filters pad size stride",
    "normalization": "alpha beta kappa size",
}
_ACTIVATIONS = "elu hardtan leaky lhtan linear loggy logistic plse ramp relie relu selu stair tanh"

PJREDDIE_CFG = Dialect(
    _keys(
        "dontload dontloadscales dontsave learning_rate numload onlyforward smooth stopbackward truth",
        {
            **_IN_ALL,
            **_BEFORE_HANK_AI,
            "convolutional": _CONVOLUTION,
            "cost": "noobj ratio scale thresh type",
            "crnn": "activation batch_normalize hidden_filters output_filters shortcut",
            "deconvolutional": "activation batch_normalize filters pad padding size stride",
            "detection": f"{_OLD_HEAD} forced reorg side",
            "dropout": "probability",
            "gru": "batch_normalize output tanh",
            "iseg": "classes ids",
            "l2norm": "",
            "logistic": "",
            "maxpool": "padding size stride",
            "net": f"{_NET} center clip max_crop max_ratio min_crop min_ratio notruth random",
            "region": f"{_REGION} background",
            "reorg": "extra flatten reverse stride",
            "rnn": "activation batch_normalize output shortcut",
            "route": "layers",
            "shortcut": "activation alpha beta from",
            "yolo": _YOLO,
        },
    ),
    frozenset(_ACTIVATIONS.split()),
    keeps_cr=True,
    batchnorm_biases=False,
    counts_every_comma=True,
    strided_shortcuts=True,
)

_NEW_ANY = """burnin_update clip dont_update dontload dontloadscales learning_rate onlyforward show_receptive_field
    stopbackward train_only_bn"""
_NEW_HEAD = f"""{_YOLO} beta_nms cls_normalizer counters_per_class delta_normalizer iou_loss iou_normalizer iou_thresh
    iou_thresh_kind label_smooth_eps max_delta nms_kind obj_normalizer objectness_smooth resize scale_x_y"""
_RECURRENT = "activation batch_normalize dilation groups output pad padding shortcut size stride xnor"
_POOL = "padding size stride stride_x stride_y"
_NEW = {
    **_IN_ALL,
    "Gaussian_yolo": f"{_NEW_HEAD} uc_normalizer yolo_point",
    "contrastive": "classes cls_normalizer contrastive_neg_max max_delta temperature yolo_layer",
    "convolutional": f"""{_CONVOLUTION} angle antialiasing assisted_excitation bin_output cbn coordconv dilation
        grad_centr reverse rotate share_index stream stretch stretch_sway stride_x stride_y sway wait_stream""",
    "cost": "ratio scale type",
    "crnn": f"{_RECURRENT} hidden",
    "dropout": "dropblock dropblock_size_abs dropblock_size_rel probability",
    "local_avgpool": _POOL,
    "maxpool": f"{_POOL} antialiasing maxpool_depth maxpool_zero_nonmax out_channels",
    "net": f"""{_NET} adversarial_lr attention augment_speed badlabels_rejection_percentage blur contrastive
        contrastive_color contrastive_jit_flip cutmix dynamic_minibatch ema_alpha equidistant_point flip
        gaussian_noise label_smooth_eps learning_rate_min letter_box loss_scale max_chart_loss mixup mosaic
        mosaic_bound num_sigmas_reject_badlabels optimized_memory resize_step seq_scales sequential_subdivisions
        sgdr_cycle sgdr_mult track try_fix_nan use_cuda_graph weights_reject_freq workspace_size_limit_MB""",
    "region": f"{_REGION} focal_loss resize",
    "reorg3d": "reverse stride",
    "rnn": "activation batch_normalize hidden logistic output shortcut",
    "route": "group_id groups layers stream wait_stream",
    "sam": "activation from",
    "scale_channels": "activation from scale_wh",
    "shortcut": "activation from weights_normalization weights_type",
    "yolo": f"""{_NEW_HEAD} dets_for_show dets_for_track embedding_layer focal_loss new_coords sim_thresh
        track_ciou_norm track_history_size""",
}
_NEW_ACTIVATIONS = f"""{_ACTIVATIONS} gelu hard_mish mish normalize_channels normalize_channels_softmax
    normalize_channels_softmax_maxval relu6 revleaky swish"""

HANK_AI_CFG = Dialect(
    _keys(_NEW_ANY, _NEW),
    frozenset(_NEW_ACTIVATIONS.split()),
    strict=True,
    shortcut_normalisations=("none", "relu", "avg_relu", "softmax"),
)
ALEXEYAB_CFG = Dialect(
    _keys(
        _NEW_ANY,
        {
            **_NEW,
            **_BEFORE_HANK_AI,
            "conv_lstm": f"{_RECURRENT} bottleneck lstm_activation peephole state_constrain time_normalizer",
            "detection": f"{_OLD_HEAD} forced reorg resize side",
            "empty": "",
            "gru": "batch_normalize output",
            "history": "history_size",
            "implicit": "atoms filters mean std",
            "net": f"{_NEW['net']} max_crop min_crop unsupervised",
            "reorg": "reverse stride",
            "yolo": f"{_NEW['yolo']} show_details",
        },
    ),
    HANK_AI_CFG.activations,
)
