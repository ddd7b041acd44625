#![no_main]

use retarget_formats::containers::{self, Array, Values};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    containers::is_container(bytes);
    for Array { shape, values } in containers::read(bytes).unwrap_or_default().into_values() {
        let count = match values {
            Values::Numbers(numbers) => numbers.len(),
            Values::Texts(texts) => texts.len(),
        };
        assert_eq!(count, shape.iter().product::<usize>());
    }
});
