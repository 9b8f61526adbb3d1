//! Whatever string is accepted can be written again, and then reads the same.
#![no_main]

use fabricl_format::autodiscovery::Design;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(design) = Design::parse(bytes) {
        let written = design.write().expect("a design that was read can be written");
        assert_eq!(Design::parse(written), Ok(design));
    }
});
