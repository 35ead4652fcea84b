//! A model and its results as one HTML page.
