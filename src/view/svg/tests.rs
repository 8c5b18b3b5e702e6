use roxmltree::Document;

use super::crop::MARGIN;
use super::*;
use crate::api::Inspector;
use crate::view::scene::Folding;

const MODEL: &str = "
    in image: f32[1,8,8,3]
    const w: f32[4,1,1,3] = 1
    conv = CONV_2D(image, w, [1.0,2.0,3.0,4.0]) padding=VALID
    relu = RELU6(conv)
    last = SIN(relu)
    out last";

fn scene(model: &str, step: usize, mode: SceneMode, folding: Option<&Folding>) -> Scene {
    let mut inspector = Inspector::open(crate::assemble(model).unwrap()).unwrap();
    inspector.at(step).scene(step, 0, mode, folding)
}

/// Of each pane, or with `depth` 0, of the whole picture.
fn texts(svg: &Svg, depth: usize) -> Vec<String> {
    let document = Document::parse(&svg.text).unwrap();
    let panes = document
        .descendants()
        .filter(|node| node.has_tag_name("svg") && node.ancestors().count() == depth + 2);
    let words = |pane: roxmltree::Node| {
        let texts = pane.descendants().filter(|node| node.has_tag_name("text"));
        texts.map(|text| text.text().unwrap()).collect::<Vec<_>>().join("|")
    };
    panes.map(words).collect()
}

#[test]
fn each_pane_of_a_step_has_its_own_cards_and_marks() {
    let options = SvgOptions { titles: vec!["Old".into(), "New".into()], ..SvgOptions::default() };
    let svg = scene(MODEL, 1, SceneMode::Step, None).to_svg(&options);
    let [before, after] = &texts(&svg, 1)[..] else { panic!("{}", svg.text) };
    assert!(
        before.contains("Conv2D|filter|4×1×1×3 f32|bias|[1, 2, 3, 4]|~") && before.contains("Relu6|−"),
        "{before}"
    );
    assert!(
        after.contains("Conv2D|filter|4×1×1×3 f32|bias|[1, 2, 3, 4]|Relu6|~") && !after.contains('−'),
        "{after}"
    );
    assert_eq!(texts(&svg, 0), [format!("{before}|Old|{after}|New")]);
}

#[test]
fn a_clip_takes_whole_what_it_touches_and_leaves_out_the_rest() {
    let scene = scene(MODEL, 0, SceneMode::Single, None);
    let whole = scene.to_svg(&SvgOptions::default());
    assert_eq!((whole.height, texts(&whole, 1)[0].contains("Sin|last")), (scene.height + 2 * MARGIN, true));
    let top = scene.node_boxes.0[1];
    let clipped =
        |clip: [i32; 4]| scene.to_svg(&SvgOptions { clip: Some(clip.into()), ..SvgOptions::default() });
    let input = clipped([i32::MIN, top, i32::MAX, top + 5]);
    assert_eq!(
        (input.width, input.height, &texts(&input, 1)[0][..]),
        (whole.width, scene.metrics.header_height + 2 * MARGIN, "image")
    );
    assert_eq!(texts(&clipped([0, i32::MAX, 0, i32::MAX]), 1), [""]);
}

#[test]
fn groups_are_drawn_closed_and_open() {
    let model = "in x: f32[4]; a/p = SIN(x); a/q = COS(a/p); a/r = ABS(a/q)
        b/p = NEG(a/r); b/q = EXP(b/p); b/r = LOG(b/q); out b/r";
    let revealed = vec![crate::view::details::Subject::Node(0)];
    let folded = scene(model, 0, SceneMode::Single, Some(&Folding { revealed, ..Folding::default() }));
    let words = &texts(&folded.to_svg(&SvgOptions::default()), 1)[0];
    assert!(words.contains("Sin|Cos|Abs|b|operators|3") && words.ends_with("|a"), "{words}");
}

#[test]
fn any_name_stays_text() {
    let cases = [
        ("</text><a>", "</text><a>"),
        ("\"'&amp;]]>", "\"'&amp;]]>"),
        ("a\0\x1b\n\u{ffff}\u{202e}b", "a\u{fffd}\u{fffd} \u{fffd}\u{fffd}b"),
    ];
    for (name, shown) in cases {
        let mut scene = scene(
            "in a_long_enough_name_for_all: f32[4]; out a_long_enough_name_for_all",
            0,
            SceneMode::Inference,
            None,
        );
        scene.strings[scene.node_titles.0[0] as usize] = name.into();
        let svg = scene.to_svg(&SvgOptions { titles: vec![name.into(); 2], ..SvgOptions::default() });
        // The input, the output, and a title, for each pane.
        assert_eq!(texts(&svg, 0)[0].split('|').filter(|text| *text == shown).count(), 6, "{}", svg.text);
    }
}

#[test]
fn a_long_name_is_cut() {
    let name = "w".repeat(100);
    let scene = scene(&format!("in {name}: f32[4]; out {name}"), 0, SceneMode::Single, None);
    let words = &texts(&scene.to_svg(&SvgOptions::default()), 1)[0];
    assert!(words.contains("|…w") && !words.contains(&name[..40]), "{words}");
}

#[test]
fn the_colours_are_the_page_s() {
    let sheets = [include_str!("../../../www/ui/theme.css"), include_str!("../../../www/canvas/graph.css")];
    // A sheet sets a property first for the light theme, and may set it again for the dark one.
    let value = |property: &str, theme: usize| {
        let lines = sheets.iter().flat_map(|sheet| sheet.lines());
        let values = lines.filter_map(|line| line.trim().strip_prefix(property)?.strip_prefix(": "));
        values.take(theme + 1).last().unwrap().trim_end_matches(';')
    };
    for (name, colour) in palette::ALL {
        for theme in 0..2 {
            let mut found = value(&format!("--graph-{}", name.to_lowercase().replace('_', "-")), theme);
            while let Some(other) = found.strip_prefix("var(") {
                found = value(other.trim_end_matches(')'), theme);
            }
            assert_eq!(format!("#{:06x}", colour.0[theme]), found, "{name}");
        }
    }
}
