//! Files as they really come: in any encoding, zipped, cut short or mangled.

use std::io::{Cursor, Write};

use fastrand::Rng;
use millrace_import::{Collection, MAX_DEPTH, MAX_FILE_BYTES, MAX_MEMBERS, MAX_STAGES, OpenError};
use millrace_model::validate;
use millrace_stage::{Context, Json, json};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::{REGISTRY, TRASH, documents, export_around, open, stage};

const DOCUMENT: &str = "format: 1\r\nname: Café\r\nstages:\r\n  - {id: a, type: dev_raw_data}\r\n  - {id: b, type: trash, inputs: [a]}\r\n";

fn zip<'a>(members: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        writer.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn a_document_opens_however_it_was_saved() {
    let plain = documents(open(DOCUMENT).unwrap());
    assert_eq!((plain[0].name.as_str(), plain[0].layout.len()), ("Café", 2));
    let marked = format!("\u{feff}{DOCUMENT}");
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for file in [
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(DOCUMENT, u16::to_le_bytes),
        serde_json::to_vec(&plain[0]).unwrap(),
    ] {
        assert_eq!(documents(open(file).unwrap()), plain);
    }
}

#[test]
fn an_authors_positions_stay_even_if_they_overlap() {
    let pipeline = open(format!("{DOCUMENT}layout: {{a: {{left: 1, top: 1}}, b: {{left: 2, top: 2}}}}"))
        .unwrap()
        .pipelines
        .remove(0)
        .pipeline;
    assert_eq!(pipeline.layout["b"].x, 2);
}

#[test]
fn what_is_no_pipeline_is_refused_with_the_reason() {
    let export = export_around(&[], json!({})).to_string();
    let crowd = export_around(&vec![stage("t", TRASH, json!({}), &[], &[]); MAX_STAGES], json!({})).to_string();
    let files: [(&[u8], &str); 11] = [
        (b" \r\n", "it is empty"),
        (b"\x89PNG\r\n\x1a\n", "not text"),
        (b"name: Caf\xe9", "save it as UTF-8"),
        (b"id,name\n1,tea\n", "not a pipeline"),
        (b"[1, 2]", "not a pipeline"),
        (b"format: 99\nname: x", "upgrade Millrace"),
        (&export.as_bytes()[..60], "not valid JSON (EOF while parsing"),
        (br#"{"pipelineConfig": null}"#, "no list of stages"),
        (br#"{"pipelineConfig": {"stages": [7]}}"#, "no `stageName`"),
        (b"PK\x03\x04 and then nothing", "cannot be unzipped"),
        (crowd.as_bytes(), "more than 1000 stages"),
    ];
    for (file, reason) in files {
        let message = open(file).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
    assert_eq!(open(vec![b' '; MAX_FILE_BYTES + 1]).unwrap_err(), OpenError::TooLarge);
}

#[test]
fn a_bad_member_does_not_stop_the_rest_of_a_zip() {
    let export = export_around(&[], json!({})).to_string();
    let mut file = zip([
        ("cut.json", b"{\"pipelineConfig\":".as_slice()),
        ("damaged.json", b"{\"before\": 1}"),
        ("../a:b.JSON", export.as_bytes()),
        ("own/cafe.yaml", DOCUMENT.as_bytes()),
        ("connections_metadata.json", b"{}"),
        ("__MACOSX/a.json", b"\0"),
        ("own/.hidden.json", b""),
        ("README.txt", b"Read me"),
    ]);
    let at = file.windows(6).position(|window| window == b"before").unwrap();
    file[at] = b'B';

    let opened = open(file).unwrap();
    assert_eq!(
        opened.pipelines.iter().map(|opened| opened.pipeline.name.as_str()).collect::<Vec<_>>(),
        ["Orders", "Café"]
    );
    let [cut, damaged] = opened.refused.as_slice() else { panic!("{:?}", opened.refused) };
    assert!(cut.starts_with("cut.json: it is not valid JSON"), "{cut}");
    assert!(damaged.starts_with("damaged.json: it cannot be unzipped"), "{damaged}");
}

#[test]
fn a_zip_with_nothing_or_too_much_is_refused() {
    assert_eq!(open(zip([])).unwrap_err(), OpenError::NoPipelineInZip(Vec::new()));
    let names: Vec<_> = (0..=MAX_MEMBERS).map(|number| format!("{number}.json")).collect();
    let crowd = zip(names.iter().map(|name| (name.as_str(), b"{}".as_slice())));
    assert_eq!(open(crowd).unwrap_err(), OpenError::TooManyMembers);
}

#[test]
fn a_mangled_export_opens_or_is_refused_and_never_panics() {
    let cases = include_str!("../../../stages-basic/tests/stages/cases.jsonl").lines();
    let cases: Vec<Json> = cases.map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut random = Rng::with_seed(1);
    let mut opened = 0;
    for case in cases.iter().cycle().take(600) {
        let mut subject = stage("it", "", case["config"].clone(), &["in"], &["out"]);
        subject["stageName"] = case["stage"].clone();
        let mut export = export_around(&[subject], json!({"constants": [{"key": "A", "value": "b"}], "rateLimit": 1}));
        mangle(&mut export["pipelineConfig"], &mut random);
        let mut file = export.to_string().into_bytes();
        if random.u8(..10) == 0 {
            file = zip([("a.json", file.as_slice())]);
            let at = random.usize(..file.len());
            file[at] = random.u8(..);
        }
        for pipeline in open(file).map(documents).unwrap_or_default() {
            opened += 1;
            assert_eq!(pipeline.layout.len(), pipeline.stages.len(), "{export}");
            validate(&pipeline, REGISTRY.catalog());
            for stage in &pipeline.stages {
                drop(REGISTRY.get(&stage.stage_type).map(|entry| (entry.build)(&stage.settings, &Context::default())));
            }
        }
    }
    assert!(opened > 300, "only {opened} got as far as validation");
}

fn mangle(value: &mut Json, random: &mut Rng) {
    if random.u8(..30) == 0 {
        let junk = json!([null, "", "${", "é", "/[", -1, 1e300, u64::MAX, true, [], [null], [{}], {}]);
        *value = random.choice(junk.as_array().unwrap()).unwrap().clone();
    }
    match value {
        Json::Array(items) => items.iter_mut().for_each(|item| mangle(item, random)),
        Json::Object(members) => members.values_mut().for_each(|member| mangle(member, random)),
        _ => {}
    }
}

#[test]
fn zips_within_a_zip_open_down_to_a_limit() {
    let mut file = zip([("cafe.yaml", DOCUMENT.as_bytes())]);
    for _ in 1..MAX_DEPTH {
        file = zip([("inner.zip", file.as_slice())]);
        assert_eq!(documents(open(&file).unwrap())[0].name, "Café");
    }
    let refusal = open(zip([("outer.zip", file.as_slice())])).unwrap_err().to_string();
    assert!(refusal.contains("outer.zip/inner.zip/inner.zip/inner.zip: it lies within 4 other zips"), "{refusal}");

    let names: Vec<_> = (0..MAX_MEMBERS / 2).map(|number| format!("{number}.json")).collect();
    let half = zip(names.iter().map(|name| (name.as_str(), b"{}".as_slice())));
    let both = zip([("a.zip", half.as_slice()), ("b.zip", half.as_slice())]);
    assert_eq!(open(both).unwrap_err(), OpenError::TooManyMembers);
}

#[test]
fn a_data_folder_gives_each_pipeline_its_rules_its_drawing_and_its_last_run() {
    let config = export_around(&[], json!({}))["pipelineConfig"].to_string();
    let rule = json!({"id": "r", "label": "Any", "lane": "in", "condition": "${true}", "enabled": true});
    let rules = json!({"dataRuleDefinitions": [rule]}).to_string();
    let state = json!({"status": "RUNNING", "attributes": {"RUNTIME_PARAMETERS": {"PORT": 5}}}).to_string();
    let file = zip([
        ("data/pipelines/a/pipeline.json", config.as_bytes()),
        ("data/pipelines/a/rules.json", rules.as_bytes()),
        ("data/pipelines/a/uiinfo.json", br#"{":pipeline:": {}, "make": {"label": "Renamed"}}"#),
        ("data/pipelines/a/info.json", b"{}"),
        ("data/runInfo/a/0/offset.json-old", br#"{"version": 2, "offsets": {"k": "older"}}"#),
        ("data/runInfo/a/0/offset.json-new", br#"{"version": 2, "offsets": {"k": "newer"}}"#),
        ("data/runInfo/a/0/pipelineState.json", state.as_bytes()),
        ("data/pipelines/b/pipeline.json", config.as_bytes()),
        ("data/pipelines/b/rules.json", b"{"),
        ("data/runInfo/b/0/offset.json", br#"{"version": 2, "offsets": {}}"#),
    ]);
    let files = Collection::of_zip(&file).unwrap().unwrap();
    let found: Vec<_> = files.candidates().into_iter().flat_map(|at| files.open(at, &REGISTRY)).collect();
    let [a, b, damaged] = found.as_slice() else { panic!("{found:?}") };

    let pipeline = &a.opened.as_ref().unwrap().pipeline;
    assert_eq!((pipeline.rules.len(), pipeline.stages[0].title()), (1, "Renamed"));
    assert_eq!(a.last_run.offset, Some(Ok(json!({"version": 2, "offsets": {"k": "newer"}}))));
    assert!(a.last_run.is_live && a.last_run.parameters["PORT"] == "5");
    assert!(b.opened.is_ok() && b.last_run.offset.is_none() && !b.last_run.is_live);
    assert!(damaged.path == "data/pipelines/b/rules.json" && damaged.opened.is_err());
}
