use super::super::c_array::{models, source};
use crate::data::Data;
use crate::format::Written;

const MODEL: &[u8] = b"\x1c\0\0\0TFL3\xff\n";
const HEX: &str = "0x1c, 0x00, 0x00, 0x00, 0x54, 0x46, 0x4c, 0x33,\n  0xff, 0x0A";

fn found(text: impl AsRef<[u8]>) -> Result<Vec<(String, Vec<u8>)>, String> {
    let models = models(&text.as_ref().to_vec().into(), 1 << 20).map_err(|cause| cause.to_string())?;
    Ok(models.into_iter().map(|array| (array.name, array.content.read().unwrap())).collect())
}

#[test]
fn every_spelling_gives_the_same_bytes_and_name() {
    for text in [
        format!("unsigned char m[] = {{\n  {HEX}\n}};\nunsigned int m_len = 10;\n"),
        format!("\u{feff}// it's {{1}}\r\n#include \"m.h\"\r\nalignas(16) const uint8_t m[10] = {{{HEX}, /* 7, */ }};"),
        format!("namespace a {{ const unsigned char m[] __attribute__((aligned(4))) PROGMEM = {{{HEX}}}; }}"),
        format!("namespace a {{ const std::array<uint8_t, 10> m = {{{{{HEX}}}}}; }}"),
        format!("#define m {{ \\\n{HEX} }}"),
        "int t[] = {1,2,3,4,5,6,7,8,9}; char m[] = {28, 0, 00, 0u, 'T', 0106, 0b1001100, (char)51, -1, '\\n'};".into(),
        "const char m[] =\n\"\\034\\0\\000\\x00\" // comment\n\"TF\\\r\nL3\\xFF\\n\";".into(),
    ] {
        let zip64: Vec<u8> = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &zip64] {
            assert_eq!(found(bytes), Ok(vec![("m".into(), MODEL.to_vec())]), "{text}");
        }
    }
    assert_eq!(found(HEX).unwrap(), [("model".into(), MODEL.to_vec())]);
}

#[test]
fn each_model_is_found_and_a_declared_size_adds_zeros() {
    let text = format!("char a[] = {{{HEX}}}; float x[] = {{1.5f, 2e3}}; char b[12] = {{{HEX}}};");
    assert_eq!(found(text).unwrap(), [("a".into(), MODEL.to_vec()), ("b".into(), [MODEL, &[0, 0]].concat())]);
    assert_eq!(found("extern const char m[];"), Ok(Vec::new()));
}

#[test]
fn what_is_no_byte_is_refused_by_its_line() {
    for rest in [", 256}", " 7}", ", SIZE}", ", 1.5}", ", 0x}", ", 09}", ", #if A\n}", ",, 1}"] {
        assert!(found(format!("char m[] = {{{HEX}{rest};")).unwrap_err().contains("line 2 "), "{rest}");
    }
    assert!(found(format!("char m[] = {{{HEX}, ")).unwrap_err().contains("cut short"));
}

#[test]
fn written_source_is_as_expected_at_any_offset() {
    let parts = source(vec![MODEL.to_vec().into(), vec![1, 2, 3].into()], "3 déf*/-x", false);
    let text: Vec<u8> = parts.iter().flat_map(|part| part.read().unwrap()).collect();
    expect_test::expect![[r#"
        extern const unsigned char g_3_d_f_x[];
        extern const unsigned int g_3_d_f_x_len;

        #ifndef __cplusplus
        #include <stdalign.h>
        #endif

        alignas(16) const unsigned char g_3_d_f_x[] = {
          0x1c, 0x00, 0x00, 0x00, 0x54, 0x46, 0x4c, 0x33, 0xff, 0x0a, 0x01, 0x02,
          0x03,
        };
        const unsigned int g_3_d_f_x_len = 13;
    "#]]
    .assert_eq(std::str::from_utf8(&text).unwrap());
    let (listing, whole): (&Data, _) = (&parts[1], parts[1].read().unwrap());
    for at in 0..whole.len() {
        assert_eq!(listing.read_up_to(at as u64, 5).unwrap(), whole[at..whole.len().min(at + 5)]);
    }
}

/// The source with a model of 9 bytes in its first array, and the warnings.
fn with_model(text: &str) -> (String, String) {
    let arrays = models(&text.as_bytes().to_vec().into(), 1 << 20).unwrap();
    let saved = arrays[0]
        .with_model(Written { parts: vec![MODEL[..9].to_vec().into()], warnings: Vec::new() })
        .unwrap();
    let bytes: Vec<u8> = saved.parts.iter().flat_map(|part| part.read().unwrap()).collect();
    assert_eq!(found(&bytes).unwrap()[0], (arrays[0].name.clone(), MODEL[..9].to_vec()), "{text}");
    (String::from_utf8(bytes).unwrap(), saved.warnings.join(" "))
}

#[test]
fn only_the_bytes_and_their_length_change() {
    // `@` is the bytes, `$` their length, and `%` another model's bytes.
    for source in [
        "unsigned char m[] = {@};\nunsigned int m_len = $;\n",
        "\u{feff}// 10\r\n#include \"m.h\"\r\nnamespace a {\r\nalignas(8) const uint8_t net[$] PROGMEM = {@};\r\nconst int kNetSize PROGMEM = $U;\r\n}",
        "#define N $\nextern \"C\" const unsigned char m[N]\n#ifdef A\n__attribute__((section(\".x\")))\n#endif\n= {@};",
        "#define MODEL_BYTES ($)\nextern const uint8_t g_x[$];\nconst uint8_t g_x[] = {@};",
        "constexpr size_t m_size{$}; const std::array<uint8_t, $> m = {{@}};",
        "uint8_t net[] = {@}; int net_len = $; uint8_t net2[] = {%}; int net2_len = 10;",
        "uint8_t m[] = {@}; size_t m_len = sizeof(m);",
    ] {
        let source = source.replace('%', HEX);
        let line_break = if source.contains('\r') { "\r\n" } else { "\n" };
        let bytes = "\n  0x1c, 0x00, 0x00, 0x00, 0x54, 0x46, 0x4c, 0x33, 0xff,\n".replace('\n', line_break);
        let expected = source.replace('@', &bytes).replace('$', "9");
        assert_eq!(with_model(&source.replace('@', HEX).replace('$', "10")), (expected, String::new()));
    }
}

#[test]
fn a_length_that_may_be_stale_is_pointed_out() {
    let (text, warning) =
        with_model(&format!("uint8_t m[] = {{{HEX}}}; int m_len = 10;\nint m_arena_size = 10;"));
    assert!(text.ends_with("m_len = 9;\nint m_arena_size = 10;"), "{text}");
    assert!(warning.contains("m_arena_size in line 3"), "{warning}");
    assert!(with_model(&format!("uint8_t m[] = {{{HEX}}};")).1.contains("had 10 bytes, and now has 9"));
}

#[test]
fn new_bytes_suit_the_arrays_type() {
    for (source, ending) in [
        (format!("int8_t m[] = {{(int8_t){HEX}}};"), "  51,   -1,\n};"),
        (format!("char m[] = {{{HEX}}};"), "'\\x33', '\\xff',\n};"),
        (format!("#define m {{ {} }}", HEX.replace('\n', "")), "0xff, \\\n}"),
        (
            "const char *m = \"\\34\\0\\0\\0\" \"TFL3\\377\\n\"; int m_len = 10;".into(),
            "\\063\\377\"; int m_len = 9;",
        ),
    ] {
        let (text, _) = with_model(&source);
        assert!(text.ends_with(ending), "{text}");
    }
}
