"""Every subject's measures gathered, the gates judged, and the forms in which they are stored."""
