//! The ops that change which moments a clip shows, and when.

pub(crate) mod event;
pub(crate) mod looping;
pub(crate) mod smooth;
pub(crate) mod speed;
pub(crate) mod still;
pub(crate) mod time_warp;
pub(crate) mod trim;
