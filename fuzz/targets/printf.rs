//! No format string and no record upsets the printer. The input is a format, a NUL and a buffer.
#![no_main]

use fabricl_format::autodiscovery::PrintfString;
use fabricl_format::printf::{self, Layout};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let (format, buffer) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    if let Ok(layout) = Layout::of(format) {
        assert!(
            layout.len.is_power_of_two()
                && layout.offsets.iter().all(|&offset| offset < layout.len)
        );
    }
    let strings = [(0, format), (1, b"text")]
        .map(|(index, text)| PrintfString { index, text: text.to_vec() });
    drop(printf::render(buffer, &strings, &mut Vec::new()));
});
