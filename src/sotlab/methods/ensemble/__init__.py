"""tracker=default: correlation filters on pretrained features, HOG and colour."""
