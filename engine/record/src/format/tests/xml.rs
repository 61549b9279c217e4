//! XML, read and written.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::format::window::CHUNK;
use crate::{FieldPath, Map};

fn layout(path: &str) -> ReadXml {
    let records = ElementPath::parse(path, &[("p".to_owned(), "urn:p".to_owned())]).unwrap();
    ReadXml { records, ..ReadXml::default() }
}

fn xml(path: &str) -> ReadOptions {
    ReadOptions { charset: Charset::Detect, ..reading(ReadLayout::Xml(layout(path))) }
}

fn writing_xml(root: &str, record: &str, pretty: bool) -> WriteOptions {
    writing(WriteLayout::Xml(WriteXml { root_element: root.into(), record_element: record.into(), pretty }))
}

#[test]
fn paths_pick_records() {
    let input = "<s xmlns:q='urn:p'><l><j>1</j><j k='a/b'>2</j></l><r><j>3</j><j>4</j></r><q:j>5</q:j><j>6</j></s>";
    let texts = |options: &ReadOptions| {
        let found = outcomes(options, input);
        String::from_iter(found.as_array().unwrap().iter().map(|item| item["value"].as_str().unwrap_or("!")))
    };
    for (path, expected) in [
        ("j", "56"),
        ("/s/j", "6"),
        ("/s/p:j", "5"),
        ("/s/*/j[2]", "24"),
        ("/*/l/j[@k='a/b']", "2"),
        ("/s/l/j[@k='c']", ""),
        ("/s/misspelt", "!"),
    ] {
        assert_eq!(texts(&xml(path)), expected, "{path}");
    }
    assert_eq!(texts(&ReadOptions { lenient: true, ..xml("/s/*/j[2]") }), "2");
    for path in ["//j", "a/b", "/x:j", "/j[last()]", "/j[@a='1'][@b='2']"] {
        assert!(ElementPath::parse(path, &[]).is_err(), "{path}");
    }
}

#[test]
fn text_beside_elements_is_kept_unless_lenient() {
    let input = "<p>a<!-- > --> <b>c</b>\r\nd</p>";
    assert_eq!(outcomes(&xml(""), input), json!([{"value": "a \nd", "b": [{"value": "c"}]}]));
    assert_eq!(outcomes(&ReadOptions { lenient: true, ..xml("") }, input), json!([{"b": [{"value": "c"}]}]));
}

#[test]
fn bad_content_spoils_one_record_and_bad_structure_the_rest() {
    let good = json!({"value": "ok"});
    let deep = format!("<j>{}{}</j>", "<a>".repeat(200), "</a>".repeat(200));
    for bad in ["<j>&own;</j>", "<j a='&own;'/>", "<j>a & b</j>", "<j><x:y/></j>", "<j a='1' a='2'/>", &deep] {
        let input = format!("<!DOCTYPE s [<!ENTITY own 'a>]'>]><s>{bad}<j>ok</j></s>");
        assert_eq!(outcomes(&xml("j"), input), json!(["Malformed", good]), "{bad}");
    }
    for rest in ["", "<j>cut", "<j", "<j><a></j><j/></s>", "</t>", "</s>text"] {
        assert_eq!(outcomes(&xml("j"), format!("<s><j>ok</j>{rest}")), json!([good, "Unreadable"]), "{rest}");
    }
    let short = ReadOptions { max_record_length: 9, ..xml("j") };
    assert_eq!(outcomes(&short, "<s><j>long</j><j>ok</j></s>"), json!(["TooLong", good]));
}

#[test]
fn declared_encodings_and_marks_are_followed() {
    let document = |label: &str, text: &[u8]| {
        [format!("<?xml version='1.0' encoding='{label}'?><a>").as_bytes(), text, b"</a>"].concat()
    };
    let utf16 = "\u{FEFF}<?xml version='1.0' encoding='UTF-16'?><a>é</a>".encode_utf16().flat_map(u16::to_le_bytes);
    for (input, expected) in [
        (document("ISO-8859-1", b"\xE9"), json!({"value": "é"})),
        (document("ISO-8859-1", "é".as_bytes()), json!({"value": "é"})),
        (document("windows-1251", b"\xE4\xE0"), json!({"value": "да"})),
        (document("Shift_JIS", b"\x93\xFA"), json!({"value": "日"})),
        (document("unheard-of", b"a"), json!("Unreadable")),
        (utf16.collect(), json!({"value": "é"})),
    ] {
        assert_eq!(outcomes(&xml(""), input), json!([expected]));
    }
}

#[test]
fn attributes_and_xpaths_go_with_their_fields() {
    let layout = ReadXml { field_attributes: true, xpaths: true, prefix_namespaces: true, ..layout("j") };
    let input = b"<s xmlns='urn:p'><j id='7'><f>a</f><f>b</f></j></s>";
    let record = reader(&reading(ReadLayout::Xml(layout)), input).next().unwrap().unwrap();
    let attribute = |path, name| record.field_attribute(&FieldPath::parse(path).unwrap(), name);
    assert_eq!(attribute("/", "xmlAttr:id"), Some("7"));
    assert_eq!(attribute("/'ns1:f'[1]/value", "xpath"), Some("/ns1:s/ns1:j/ns1:f[2]"));
    assert_eq!(record.header.attribute("xmlns:ns1").unwrap(), "urn:p");
}

#[test]
fn reading_resumes_inside_namespaces_and_across_fetches() {
    let groups = (0..3).map(|at| format!("<g xmlns:q='urn:p'><q:j/><q:j>{at}{}</q:j></g>", "é".repeat(CHUNK / 3)));
    let (options, input) = (xml("/s/g/p:j[2]"), format!("<s>{}</s>", String::from_iter(groups)));
    let whole = values(&options, &input);
    assert_eq!(whole.len(), 3);
    let mut first = reader(&options, input.as_bytes());
    for done in 1..=3 {
        first.next();
        let mut second = reader(&options, input.as_bytes());
        second.resume(first.resume_point()).unwrap();
        assert!(second.map(|record| record.unwrap().value).eq(whole[done..].iter().cloned()));
    }
}

#[test]
fn records_are_written_as_elements_or_refused_whole() {
    let records = values(&json_values(), r#"{"attr|id": 1, "a": ["€<", null]} {"a b": 1} {"a": "\u0001"} {"x:a": 1}"#);
    let (bytes, errors) = write(&WriteOptions { charset: Charset::Ascii, ..writing_xml("all", "one", true) }, &records);
    let expected = "<all>\n  <one id=\"1\">\n    <a>&#8364;&lt;</a>\n    <a/>\n  </one>\n</all>\n";
    assert_eq!(String::from_utf8(bytes).unwrap(), format!("<?xml version=\"1.0\" encoding=\"US-ASCII\"?>\n{expected}"));
    let codes = Vec::from_iter(errors.iter().map(|error| error.code));
    assert_eq!(codes, ["XML_GENERATOR_06", "XML_GENERATOR_06", "XML_GENERATOR_08"]);

    let records = values(&json_values(), r#"{"a": {"value": 1}} {"a": 1, "b": 2} {"a": []}"#);
    let (bytes, errors) = write(&WriteOptions { lenient: true, ..writing_xml("", "", false) }, &records);
    assert_eq!(bytes, br#"<?xml version="1.0" encoding="UTF-8" standalone="no"?><a><value>1</value></a>"#);
    assert_eq!(Vec::from_iter(errors.iter().map(|error| error.code)), ["XML_GENERATOR_04", "XML_GENERATOR_05"]);
}

/// In the shape that reading gives.
fn element() -> impl Strategy<Value = Value> {
    let text = || vec(select(Vec::from_iter("a <>&\"']\t\r\né😀".chars())), 0..6).prop_map(String::from_iter);
    let leaf = (text(), text()).prop_map(|(attribute, text)| {
        Map::from_iter([("attr|k", Value::from(attribute)), ("value", format!("{text}x{text}").into())]).into()
    });
    leaf.prop_recursive(3, 12, 3, |inner| {
        let lists = btree_map(select(vec!["a", "é-1", "value"]), vec(inner, 1..3).prop_map(Value::List), 0..3);
        lists.prop_map(|lists| Map::from_iter(lists).into())
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(5), ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_is_read_back(
        records in vec(element(), 1..4),
        (root, path) in select(vec![("all", "one"), ("", "")]),
        charset in select(vec![Charset::Utf8, Charset::Latin1, Charset::Utf16]),
        pretty: bool,
    ) {
        let (bytes, errors) = write(&WriteOptions { charset, ..writing_xml(root, "one", pretty) }, &records);
        prop_assert_eq!(errors, []);
        prop_assert_eq!(values(&xml(path), bytes), records);
    }

    #[test]
    fn any_input_is_read_or_refused(
        pieces in vec(select(vec![
            &b"<s>"[..], b"</s>", b"<j>", b"</j>", b"<j", b"/>", b">", b"<", b"</", b" a='", b"'", b"&", b"&#0;", b"<!", b"<!--",
            b"-->", b"<![CDATA[", b"]]>", b"<?xml", b"?>", b" xmlns:p='u'", b"<p:j", b"\xC3\xA9", b"\xFF", b"<!DOCTYPE [",
        ]), 0..12),
        path in select(vec!["", "j", "/s/*[2]"]),
    ) {
        let input = [b"<s>", pieces.concat().as_slice()].concat();
        let found = reader(&xml(path), &input).collect::<Vec<_>>();
        if path.is_empty() && let Ok(text) = str::from_utf8(&input) && XmlElement::parse(text).is_ok() {
            prop_assert!(found[0].is_ok());
        }
        prop_assert!(pieces.concat().windows(3).any(|end| end == b"</s") || found.iter().any(Result::is_err));
    }
}
