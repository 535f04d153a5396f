"""Labels of any format as one `Dataset`.

`sources` finds the label files, `formats` reads them, and `resolver` finds their images. `labels` keeps only what
fitting anchors needs, and `load` builds the whole data set.
"""
