#![no_main]

use retarget_formats::c3d;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    c3d::is_c3d(bytes);
    if let Ok(points) = c3d::parse(bytes, &mut Vec::new()) {
        assert_eq!(points.names.len(), points.paths.len());
        assert!(points.frames() > 0 && points.paths.iter().all(|path| path.len() == points.frames()));
        assert!(points.rate.is_finite() && points.rate > 0.0);
    }
});
