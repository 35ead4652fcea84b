//! Models from LIBSVM and scikit-learn, against those tools.
