//! No option string upsets the parser, and quoting its words changes nothing.
#![no_main]

use fabricl_format::options::{self, Options, Stage};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(words) = options::split(text) else { return };
    let quoted = options::quote(&words);
    assert_eq!(options::split(&quoted), Ok(words));
    for stage in [Stage::Build, Stage::Compile, Stage::Link] {
        assert_eq!(Options::parse(text, stage), Options::parse(&quoted, stage));
    }
});
