use super::super::zip::{Entry, entries};
use super::*;
use crate::data::Data;

fn only_entry(zip: Vec<u8>) -> Entry {
    entries(&zip.into()).unwrap().unwrap().remove(0)
}

fn record_of(zip: &[u8]) -> usize {
    zip.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap()
}

#[test]
fn every_layout_gives_the_same_files() {
    let long: Vec<u8> = (0..1_100_000u32).map(|index| (index % 251) as u8).collect();
    let files: [(&str, &[u8]); 4] =
        [("a.txt", b"cat\ndog\n"), ("d/", b""), ("d/long", &long), ("empty", b"")];
    for (deflates, is_zip64, base) in [
        (false, false, 0),
        (true, false, 5),
        (false, true, 5),
        (false, true, 0),
        (true, false, 900),
        (false, true, 900),
    ] {
        let file =
            Data::from([b"model".to_vec(), zip_of(&files, Packing { deflates, is_zip64, base })].concat());
        let found = entries(&file).unwrap().unwrap();
        assert_eq!(found.len(), 3);
        for (entry, (name, bytes)) in found.iter().zip([files[0], files[2], files[3]]) {
            let content = entry.content().unwrap();
            assert_eq!((entry.name.as_str(), entry.size), (name, bytes.len() as u64));
            assert!(content.read().unwrap() == bytes);
            assert_eq!(entry.head(3).unwrap(), bytes[..bytes.len().min(3)]);
            assert_eq!(content.range_in(&file).is_some(), !deflates);
        }
    }
    assert!(entries(&b"no zip".to_vec().into()).unwrap().is_none());
}

#[test]
fn a_false_size_is_refused() {
    let mut zip = zip_of(&[("a", &[0; 5000])], Packing { is_zip64: true, ..DEFLATED });
    let size = record_of(&zip) + 46 + 1 + 4;
    for (claim, cause) in [(100u64 << 30, "limit of 1 GB"), (10, "stated size"), (5001, "stated size")] {
        zip[size..size + 8].copy_from_slice(&claim.to_le_bytes());
        let entry = only_entry(zip.clone());
        assert_eq!(entry.head(2).unwrap(), [0, 0]);
        assert!(entry.content().unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn what_cannot_be_unpacked_says_why() {
    for (at, value, cause) in
        [(8, 1, "encrypted"), (10, 14, "other than deflate"), (16, 0, "checksum"), (20, 2, "cut short")]
    {
        let mut zip = zip_of(&[("a", b"some words")], DEFLATED);
        let record = record_of(&zip);
        zip[record + at] = value;
        assert!(only_entry(zip).content().unwrap_err().to_string().contains(cause), "{cause}");
    }
}
