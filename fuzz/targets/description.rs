//! Whatever description is accepted survives being written, and gives a ROM that can be read.
#![no_main]

use fabricl_format::board::Description;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(description) = Description::parse(text) {
        let written = description.to_toml().expect("a description that was read can be written");
        assert_eq!(Description::parse(&written).expect("what was written reads"), description);
        description.design().write().expect("a board has a ROM");
    }
});
