//! No file upsets the readers of an image, of our sections in it, or of a compiled object.
#![no_main]

use fabricl_format::aocx::{self, Container, Image, section};
use fabricl_format::bitstream::Bitstream;
use fabricl_format::board::Description;
use fabricl_format::build::Object;
use fabricl_format::metadata::Metadata;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(Object::decode(bytes));
    let Ok(container) = Container::parse(bytes) else { return };
    let written =
        aocx::write(container.sections()).expect("sections that were read can be written");
    assert_eq!(
        Container::parse(&written).expect("what was written reads").sections(),
        container.sections()
    );

    drop(Metadata::from_sections(container.sections().iter().copied()));
    drop(container.section(section::BITSTREAM).map(Bitstream::decode));
    drop(
        Image::parse(bytes).map(|image| image.check_fits(&Description::default().design(), false)),
    );
});
