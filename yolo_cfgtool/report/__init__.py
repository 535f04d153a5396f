"""`--report`: one HTML page that shows a whole data set with its boxes, and needs no server or network."""
