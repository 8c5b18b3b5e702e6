use super::*;
use crate::api::{Inspector, Settings};
use crate::data::Data;
use crate::format::Written;
use crate::format::bundle::{Role, replace};
use crate::format::container::tests::fields;
use crate::format::container::{Catalog, zip};
use crate::format::file::ModelFile;
use crate::graph::TensorId;
use crate::graph::side_file::Content;
use crate::schema::Format;

fn joined(parts: &[Data]) -> Vec<u8> {
    parts.iter().flat_map(|part| part.read().unwrap()).collect()
}

/// Gives the first model these bytes, through every container around it.
fn try_replace(file: &[u8], new: &[u8]) -> Result<Vec<u8>, String> {
    let mut catalog = Catalog::of(&file.to_vec().into()).unwrap();
    catalog.choose(None).unwrap();
    let (mut member, mut written) =
        (&catalog.models()[0], Written { parts: vec![new.to_vec().into()], warnings: Vec::new() });
    while let Some(place) = &member.place {
        written = replace::member(member, place, written).map_err(|cause| cause.to_string())?;
        member = &place.container;
    }
    Ok(joined(&written.parts))
}

fn sized(len: usize) -> Vec<u8> {
    b"\x08\0\0\0TFL3".iter().copied().chain((0..).map(|at: usize| (at % 251) as u8)).take(len).collect()
}

/// Each file's name and content, and its position if it is stored and not empty.
fn contents(file: &[u8]) -> Vec<(String, Vec<u8>, Option<u64>)> {
    let file = Data::from(file.to_vec());
    let mut catalog = Catalog::of(&file).unwrap();
    catalog.choose(None).unwrap();
    catalog.look_into_all();
    let files =
        catalog.members().into_iter().filter(|member| !matches!(member.role, Role::Container | Role::Header));
    let read = |name: &str, bytes: Data| {
        (
            name.into(),
            bytes.read().unwrap(),
            bytes.range_in(&file).filter(|range| !range.is_empty()).map(|range| range.start),
        )
    };
    files.map(|member| read(&member.name, member.bytes().unwrap())).collect()
}

#[track_caller]
fn check(file: &[u8], new: &[u8], alignment: u64) -> Vec<u8> {
    let written = try_replace(file, new).unwrap();
    let (mut expected, mut found) = (contents(file), contents(&written));
    expected.iter_mut().find(|(_, bytes, _)| bytes.get(4..8) == Some(b"TFL3")).unwrap().1 = new.to_vec();
    expected.iter_mut().chain(&mut found).for_each(|file| file.2 = file.2.map(|start| start % alignment));
    assert_eq!(found, expected);
    for entry in zip::entries(&written.clone().into()).unwrap().unwrap_or_default() {
        entry.checked_content().unwrap();
    }
    written
}

#[test]
fn every_kind_of_container_keeps_its_other_members_and_their_alignment() {
    let old = sized(300);
    let files =
        [("before", &b"123"[..]), ("m", &old), ("empty", b""), ("after", b"45678"), ("other", &sized(20))];
    let task = [vec![0; 2], zip_of(&files, Packing { base: 2, ..STORED })].concat();
    let sections = litertlm(&[(1, None, b""), (3, None, &old), (1, None, b""), (4, None, b"tokens")]);
    for new in [sized(9), sized(300), sized(1001)] {
        for (file, alignment) in [
            (task.clone(), 16),
            ([b"a stub".to_vec(), zip_of(&files, STORED)].concat(), 16),
            (zip_of(&files, Packing { is_zip64: true, ..STORED }), 16),
            (zip_of(&files, DEFLATED), 1),
            (zip_of(&[("inner", &task), ("last", b"9")], STORED), 16),
            (zip_of(&[("inner", &task), ("last", b"9")], DEFLATED), 1),
            (tar_of(&files), 512),
            (gzip(&tar_of(&[("m.gz", &gzip(&old)), ("last", b"9")])), 1),
            (litertlm(&[(4, None, b"tokens"), (3, None, &old)]), 16 << 10),
            (litertlm(&[(3, None, &old), (4, None, b"tokens")]), 16 << 10),
        ] {
            check(&file, &new, alignment);
        }
    }
    for file in [task, sections] {
        assert_eq!(try_replace(&file, &old).unwrap(), file);
        let there_and_back = try_replace(&try_replace(&file, &sized(1001)).unwrap(), &old).unwrap();
        assert_eq!(there_and_back, file, "padding does not pile up");
    }
}

#[test]
fn a_page_aligned_file_stays_so() {
    // Two headers of 31 bytes come before the second file.
    let file = zip_of(&[("m", &sized(4096 - 62)), ("w", b"mapped")], STORED);
    assert_eq!(contents(&check(&file, &sized(5000), 4096))[1].2, Some(8192));
}

#[test]
fn offsets_that_pass_4_gb_move_into_zip64_fields() {
    let files = [("m", &sized(20)[..]), ("after", b"123")];
    let written = check(&zip_of(&files, Packing { base: 0xffff_fe00, ..STORED }), &sized(1000), 16);
    let offset = fields(&[(1, 2), (8, 2)]).into_iter().chain((0xffff_fe00 + 31 + 1000u64).to_le_bytes());
    assert!(written.windows(12).any(|bytes| bytes.iter().copied().eq(offset.clone())));
    assert!(written[written.len() - 98..].starts_with(b"PK\x06\x06"));
}

#[test]
fn a_data_descriptor_gives_way_to_a_full_header() {
    let old = sized(20);
    let plain = zip_of(&[("m", &old)], STORED);
    let (entry, directory) = plain.split_at(31 + 20);
    for signature in [&b"PK\x07\x08"[..], b""] {
        for width in [4, 8] {
            let descriptor = [signature, &entry[14..18], &fields(&[(20, width), (20, width)])].concat();
            let mut file = [entry, &descriptor, directory].concat();
            let (record, end) = (entry.len() + descriptor.len(), file.len() - 22);
            (file[6], file[record + 8], file[end + 16]) = (8, 8, record as u8);
            file[14..26].fill(0);
            assert_eq!(try_replace(&file, &sized(33)).unwrap(), zip_of(&[("m", &sized(33))], STORED));
        }
    }
}

#[test]
fn a_model_that_shares_its_bytes_is_not_replaced() {
    let mut file = zip_of(&[("m", &sized(20)), ("n", &sized(20))], STORED);
    let second_offset = file.len() - 22 - 1 - 4;
    file[second_offset] = 0;
    assert!(try_replace(&file, &sized(30)).unwrap_err().contains("shares its bytes"));
}

#[test]
fn bundled_weights_stay_where_they_are_and_nothing_untouched_is_copied() {
    let weights: Vec<_> = [0f32, 1., 2., 3., 4.].iter().flat_map(|value| value.to_le_bytes()).collect();
    let external = crate::format::tests::side_files::external("").read().unwrap();
    let bundle = Data::from(zip_of(&[("m", &external), ("w.bin", &weights)], STORED));
    let open = |file| ModelFile::open(file, None, &mut |_| Content::Missing).unwrap();
    let (file, model) = open(bundle.clone());
    let written =
        file.write_bundle(&model, file.around(None, Format::Tflite, Format::Tflite).unwrap()).unwrap();
    assert!(written.warnings.is_empty());
    let holds_weights = |part: &&Data| part.read().unwrap().windows(8).any(|bytes| *bytes == weights[12..]);
    let holders: Vec<_> = written.parts.iter().filter(holds_weights).collect();
    assert!(matches!(holders[..], [only] if only.range_in(&bundle).is_some()));
    let (_, again) = open(joined(&written.parts).into());
    assert_eq!(again.side_files.len(), 1);
    assert_eq!(again.subgraphs[0].tensor(TensorId(2)).floats(), Ok(vec![3., 4.]));
}

#[test]
fn a_broken_signature_or_checksum_is_told() {
    let mut file = zip_of(&[("m", &model("ABS")), ("META-INF/KEY.SF", b"")], STORED);
    let checksum = file.len() - 22 - (46 + 15) - (46 + 1) + 16;
    file[checksum] ^= 1;
    let model = Inspector::open(file).unwrap();
    let warnings = model.latest().write_bundle(model.bundle(None).unwrap()).unwrap().warnings;
    assert!(matches!(&warnings[..], [a, b] if a.contains("signed again") && b.contains("its checksum")));
}

#[test]
fn a_converted_model_does_not_go_back() {
    let mut model = Inspector::open(language_model()).unwrap();
    assert!(model.bundle(None).is_ok());
    model.configure(&Settings { target: Some(Format::Circle), ..Settings::default() }).unwrap();
    assert!(model.bundle(None).is_err_and(|cause| cause.to_string().contains("would not take Circle")));
}
