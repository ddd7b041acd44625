//! The figures beyond which a result is broken. The check warns from them, and a report calls them noticeable.

/// A tear, in centimetres. Skin that spans two limbs, as between a fat belly and a knee, is stretched by up to about 35 cm.
pub const TEARING_CM: f32 = 40.0;
/// The loss of the trunk's length or width. A body that curls up or hugs itself loses less.
pub const COLLAPSE_PERCENT: f32 = 45.0;
/// The twist beyond a joint's range.
pub const WRINGING_DEGREES: f32 = 30.0;
/// The angle between one bone and the take's. A brief detour round a wide body or a large head takes less.
pub const DEVIATION_DEGREES: f32 = 90.0;
