use super::super::Catalog;
use super::*;
use crate::data::Data;

const A: &[u8] = b"\x08\0\0\0TFL3 one model";
const B: &[u8] = b"\x08\0\0\0CIR0 another";

fn catalog(file: &[u8]) -> Catalog {
    Catalog::of(&file.to_vec().into()).unwrap()
}

fn chosen(file: &[u8], name: Option<&str>) -> Result<Vec<u8>, String> {
    let mut catalog = Catalog::of(&file.to_vec().into()).map_err(|cause| cause.to_string())?;
    Ok(catalog.choose(name).map_err(|cause| cause.to_string())?.1.read().unwrap())
}

#[track_caller]
fn refused(file: &[u8], name: Option<&str>, cause: &str) {
    let message = chosen(file, name).unwrap_err();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_padded_bundle_lists_the_models_of_the_bundles_inside_it_as_ranges() {
    let inner = [vec![0; 2], zip_of(&[("b.bin", B), ("a.tflite", A)], STORED)].concat();
    let outer = zip_of(&[("fake.tflite", b"labels"), ("inner.task", &inner), ("a.tflite", A)], STORED);
    let file = Data::from([vec![0; 2], outer].concat());
    let mut catalog = Catalog::of(&file).unwrap();
    assert_eq!(catalog.names(), ["inner.task/b.bin", "inner.task/a.tflite", "a.tflite"]);
    for (name, index, bytes) in [(None, 0, B), (Some("b.bin"), 0, B), (Some("a.tflite"), 2, A)] {
        let (found, model) = catalog.choose(name).unwrap();
        assert_eq!((found, &model.read().unwrap()[..]), (index, bytes));
        assert!(model.range_in(&file).is_some());
    }
    assert!(catalog.choose(Some("a.tflite/b")).is_err() && catalog.choose(Some("bin")).is_err());
}

#[test]
fn a_packed_container_is_unpacked_only_when_chosen() {
    let (notes, inner) = (zip_of(&[("text", b"words")], STORED), zip_of(&[("a", A), ("b", B)], STORED));
    let file = zip_of(&[("notes.docx", &notes), ("inner.task", &inner), ("b.gz", &gzip(B))], DEFLATED);
    assert_eq!(catalog(&file).names(), ["notes.docx", "inner.task", "b.gz"]);
    for (name, bytes) in [(None, A), (Some("inner.task"), A), (Some("inner.task/b"), B), (Some("b.gz"), B)] {
        assert_eq!(chosen(&file, name).unwrap(), bytes);
    }
    assert_eq!(chosen(&gzip(&file), Some("inner.task/b")).unwrap(), B);
    refused(&file, Some("notes.docx"), "has no model");
}

#[test]
fn a_model_with_a_zip_appended_is_a_model() {
    let file = [A, &zip_of(&[("b", B)], STORED)].concat();
    assert_eq!(chosen(&file, None).unwrap(), file);
}

#[test]
fn equal_names_can_be_told_apart() {
    let file = zip_of(&[("m", A), ("m", B)], STORED);
    assert_eq!(catalog(&file).names(), ["m", "m#2"]);
    assert_eq!(chosen(&file, Some("m#2")).unwrap(), B);
}

#[test]
fn sections_are_named_by_their_role_and_find_their_own_weights() {
    let (first, second) = (Some("embedder"), Some("decoder"));
    let file =
        litertlm(&[(4, None, b"tokens"), (3, first, A), (3, second, B), (3, None, A), (7, second, b"1234")]);
    let mut catalog = catalog(&file);
    assert_eq!(catalog.names(), ["embedder", "decoder", "section_3"]);
    assert_eq!(chosen(&file, second).unwrap(), B);
    assert!(catalog.side_file(0, "tflite_weights").unwrap().is_none());
    assert_eq!(catalog.side_file(1, "tflite_weights").unwrap().unwrap().read().unwrap(), b"1234");
    refused(&file[..file.len() - 3], None, "at least 3 bytes, or damaged: sections[4]");
}

#[test]
fn a_side_file_is_found_in_the_models_own_folder() {
    let file = zip_of(&[("w", b"outer"), ("d/m", A), ("d/w", b"inner")], DEFLATED);
    assert_eq!(catalog(&file).side_file(0, "w").unwrap().unwrap().read().unwrap(), b"inner");
}

#[test]
fn gzip_is_checked_and_may_have_several_members() {
    assert_eq!(chosen(&[gzip(A), gzip(B)].concat(), None).unwrap(), [A, B].concat());
    assert_eq!(chosen(&[gzip(A), vec![0; 100]].concat(), None).unwrap(), A);
    let mut file = gzip(A);
    let end = file.len();
    refused(&file[..end - 6], None, "cut short");
    file[end - 8] ^= 1;
    refused(&file, None, "checksum");
    refused(&gzip(&[0; 5000]), None, "what it holds is no TFLite");
    let over = super::super::gzip::unpack(&gzip(&[0; 5000]).into(), 4999);
    assert!(over.unwrap_err().to_string().contains("limit"));
}

#[test]
fn a_container_that_gives_no_model_says_why() {
    let file = zip_of(&[("a", A)], STORED);
    refused(&file[..file.len() - 1], None, "zip that is cut short");
    refused(&zip_of(&[("a", b"words")], STORED), None, "holds no TFLite or Circle model");
    refused(&zip_of(&[("config.json", b"{}"), ("model.weights.h5", b"")], STORED), None, "a Keras model");
    refused(&zip_of(&[("net/data.pkl", b"\x80\x02")], STORED), None, "a PyTorch model");
    refused(&(0..8).fold(file, |inner, _| zip_of(&[("z", &inner)], STORED)), None, "limit of 8");
    refused(&(0..9).fold(A.to_vec(), |inner, _| gzip(&inner)), None, "limit of 8");
}

#[test]
fn no_changed_byte_makes_it_panic() {
    let inner = litertlm(&[(3, Some("m"), A), (7, Some("m"), b"w")]);
    let text = b"char m[9] = {8,0,0,0,'T',0x46,76,063}; /**/ \"\\10\\0\\0\\0TFL3\";";
    let zip64 = Packing { is_zip64: true, ..STORED };
    for file in [zip_of(&[("z", &zip_of(&[("a", A)], DEFLATED))], zip64), gzip(A), inner, text.to_vec()] {
        assert!(chosen(&file, None).is_ok());
        for at in 0..file.len().min(400) {
            for value in [0, 0x7f, 0xff] {
                chosen(&[&file[..at], &[value], &file[at + 1..]].concat(), None).ok();
            }
            chosen(&file[..at], None).ok();
        }
    }
}

#[test]
fn a_tar_archive_is_opened_packed_or_not() {
    let file = tar_of(&[("./notes", b"words"), ("./d/1.tflite", A), ("./d/w", b"weights"), ("./b", B)]);
    assert_eq!(catalog(&file).names(), ["d/1.tflite", "b"]);
    assert_eq!(catalog(&file).side_file(0, "w").unwrap().unwrap().read().unwrap(), b"weights");
    assert_eq!(chosen(&gzip(&file), None).unwrap(), A);
    assert_eq!(chosen(&gzip(&file), Some("b")).unwrap(), B);
    assert_eq!(chosen(&zip_of(&[("m.tgz", &gzip(&file))], DEFLATED), Some("m.tgz/b")).unwrap(), B);
    refused(&file[..1540], None, "tar archive that is cut short");
    refused(&gzip(&tar_of(&[("saved_model.pb", b"")])), None, "SavedModel");
    refused(&gzip(&tar_of(&[("model.json", br#"{"format": "graph-model"}"#)])), None, "TensorFlow.js");
}

#[test]
fn source_in_an_archive_is_searched_after_its_models() {
    let source = format!("const unsigned char net[] = {{{}}};", format!("{A:?}").trim_matches(['[', ']']));
    let sketch = [("s/s.ino", &b"void setup() {}"[..]), ("s/Model.H", source.as_bytes()), ("s/b", B)];
    for file in [zip_of(&sketch, DEFLATED), zip_of(&sketch, STORED), tar_of(&sketch)] {
        assert_eq!(catalog(&file).names(), ["s/b", "s/Model.H/net"]);
        for name in ["net", "Model.H", "s/Model.H/net"] {
            assert_eq!(chosen(&file, Some(name)).unwrap(), A);
        }
    }
    assert_eq!(chosen(&zip_of(&sketch[..2], DEFLATED), None).unwrap(), A);
    refused(
        &zip_of(&[("m.h", source.replace('}', ", X}").as_bytes())], DEFLATED),
        None,
        "In \"m.h\": The C array",
    );
}
