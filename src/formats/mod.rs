//! Bytes to data and back.
