"""Define, download and prepare the encoded datasets on which models are trained."""
