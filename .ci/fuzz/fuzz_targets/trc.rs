#![no_main]

use retarget_formats::trc;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    trc::is_trc(bytes);
    if let Ok(points) = trc::parse(bytes, &mut Vec::new()) {
        assert_eq!(points.names.len(), points.paths.len());
        assert!(points.frames() > 0 && points.paths.iter().all(|path| path.len() == points.frames()));
        assert!(points.rate.is_finite() && points.rate > 0.0);
    }
});
