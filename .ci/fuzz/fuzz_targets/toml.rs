#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| mocap_retarget::fuzz::toml(bytes));
