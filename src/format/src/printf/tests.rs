use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn strings(texts: &[&str]) -> Vec<PrintfString> {
    (0..)
        .zip(texts)
        .map(|(index, text)| PrintfString { index, text: text.as_bytes().to_vec() })
        .collect()
}

fn record(format: &str, values: &[&[u8]]) -> Vec<u8> {
    let layout = Layout::of(format.as_bytes()).unwrap();
    let mut record = vec![0; layout.len];
    for (&offset, value) in layout.offsets.iter().zip(values) {
        record[offset..offset + value.len()].copy_from_slice(value);
    }
    record
}

fn text(format: &str, values: &[&[u8]]) -> String {
    let mut out = Vec::new();
    render(&record(format, values), &strings(&[format, "board"]), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn values_are_aligned_to_their_elements() {
    let layout =
        |format: &str| Layout::of(format.as_bytes()).map(|it| (it.offsets, it.len)).unwrap();
    assert_eq!(layout("100%%"), (vec![], 32));
    assert_eq!(layout("%hd %hhd %f %s %ld"), (vec![4, 8, 16, 24, 32], 64));
    assert_eq!(layout("%v3hhu %v2hf %v4f %p"), (vec![4, 8, 12, 32], 64));
    assert_eq!(layout("%v16lf"), (vec![8], 256));
}

#[test]
fn integers_follow_c() {
    for (format, value, expected) in [
        ("%d", -7i64, "-7"),
        ("%+5d|", 10, "  +10|"),
        ("%-06i|", 100, "100   |"),
        ("%06.5i", 100, " 00100"),
        ("% 05d", 3, " 0003"),
        ("%hhd", 0x1ff, "-1"),
        ("%hu", -1, "65535"),
        ("%u", -1, "4294967295"),
        ("%ld", i64::MIN, "-9223372036854775808"),
        ("%zu", -1, "18446744073709551615"),
        ("%#o", 8, "010"),
        ("%#.0o", 0, "0"),
        ("%.0u", 0, ""),
        ("%#x", 0, "0"),
        ("%#06X", 255, "0X00FF"),
        ("%-3c|", 65, "A  |"),
        ("%p", 0x1000, "0x1000"),
    ] {
        assert_eq!(text(format, &[&value.to_le_bytes()]), expected, "{format}");
    }
}

#[test]
fn floats_follow_c() {
    for (format, value, expected) in [
        ("%f", 10.3456f64, "10.345600"),
        ("%.0f", 2.5, "2"),
        ("%#.0f", 3.5, "4."),
        ("%08.2f", -1.5, "-0001.50"),
        ("%e", 0.0, "0.000000e+00"),
        ("%.2E", 9.999e-120, "1.00E-119"),
        ("%g", 100_000.0, "100000"),
        ("%g", 999_999.5, "1e+06"),
        ("%g", 0.0001, "0.0001"),
        ("%G", 0.000_012_5, "1.25E-05"),
        ("%#.3g", 1.0, "1.00"),
        ("%g", -0.0, "-0"),
        ("%a", 0.5, "0x1p-1"),
        ("%.6a", 0.1, "0x1.99999ap-4"),
        ("%.0a", 1.5, "0x2p+0"),
        ("%012.2A", 9990.235, "0X001.38P+13"),
        ("%a", f64::from_bits(1), "0x0.0000000000001p-1022"),
        ("%05f", f64::NEG_INFINITY, " -inf"),
        ("%F", f64::NAN, "NAN"),
    ] {
        assert_eq!(text(format, &[&value.to_le_bytes()]), expected, "{format}");
    }
}

#[test]
fn vectors_and_strings() {
    assert_eq!(text("%#v3hhx", &[&[1, 2, 250]]), "0x1,0x2,0xfa");
    assert_eq!(
        text("%.1v2hlf", &[&[1.5f32.to_le_bytes(), 2f32.to_le_bytes()].concat()]),
        "1.5,2.0"
    );
    assert_eq!(text("%v3hg", &[&[0x00, 0x3c, 0x00, 0xc1, 0x01, 0x00]]), "1,-2.5,5.96046e-08");
    assert_eq!(text("[%6s][%.2s]%%", &[&[1], &[1]]), "[ board][bo]%");
}

#[test]
fn bad_conversions_are_placed() {
    for format in ["ab%", "ab%n", "ab%v5d", "ab%v2s", "ab%*d", "ab%99999d", "ab%hhf"] {
        assert_eq!(conversions(format.as_bytes()).unwrap_err().position, 2, "{format}");
    }
}

#[test]
fn a_bad_record_keeps_the_text_before_it() {
    let (strings, good) = (strings(&["n=%d;"]), record("n=%d;", &[&[5]]));
    for (tail, expected) in [
        (&[9, 0, 0, 0][..], RecordError::UnknownString { offset: 32, index: 9 }),
        (&[0, 0, 0, 0, 1][..], RecordError::Cut { offset: 32 }),
    ] {
        let mut out = Vec::new();
        assert_eq!(render(&[&good, tail].concat(), &strings, &mut out), Err(expected));
        assert_eq!(out, b"n=5;");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_field_is_never_narrower_than_its_width(
        flags in "[-+ #0]{0,3}", width in 1..40usize, tail in "(\\.[0-9]{0,2})?[diouxXaAeEfFgGp]", bits: u64,
    ) {
        let field = text(&format!("%{flags}{width}{tail}"), &[&bits.to_le_bytes()]);
        prop_assert!(field.len() >= width);
    }

    #[test]
    fn seventeen_digits_name_a_double_exactly(value in any::<f64>(), format in "%\\.17[geG]") {
        prop_assert_eq!(text(&format, &[&value.to_le_bytes()]).parse::<f64>(), Ok(value));
    }
}
