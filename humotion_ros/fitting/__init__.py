"""The last stage: from landmarks to skeletons."""
