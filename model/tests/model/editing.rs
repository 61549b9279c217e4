//! Edits, the clipboard and layout.

use millrace_model::{
    EngineType, FragmentUse, LinkRefusal, PasteRefusal, Pipeline, PipelineKind, Port, Position, Rule, RuleKind, Stage,
    validate,
};
use serde_json::json;

use crate::{ROUTED, catalog, pipeline};

fn inputs(pipeline: &Pipeline, id: &str) -> Vec<String> {
    pipeline.stage(id).unwrap().inputs.iter().map(Port::to_string).collect()
}

fn ids(ids: &[&str]) -> Vec<String> {
    ids.iter().map(|&id| id.to_owned()).collect()
}

fn watch(pipeline: &mut Pipeline, port: &str) {
    pipeline.rules.push(Rule::new(RuleKind::Data, Some(Port::from(port.to_owned())), &pipeline.rules));
}

fn watched(pipeline: &Pipeline) -> Vec<String> {
    pipeline.rules.iter().flat_map(|rule| &rule.on).map(Port::to_string).collect()
}

#[test]
fn links_that_cannot_work_are_refused() {
    let (mut pipeline, catalog) = (pipeline(ROUTED), catalog());
    let mut link = |from: &str, to: &str| pipeline.link(&catalog, Port::from(from.to_owned()), to);
    assert_eq!(link("tidy", "split"), Err(LinkRefusal::Cycle));
    assert_eq!(link("tidy", "tidy"), Err(LinkRefusal::Cycle));
    assert_eq!(link("tidy", "in"), Err(LinkRefusal::IntoOrigin));
    assert_eq!(link("split.2", "tidy"), Ok(()));
    assert_eq!(link("split.2", "tidy"), Err(LinkRefusal::AlreadyLinked));
}

#[test]
fn removing_a_route_or_a_stage_removes_only_its_own_links() {
    let (mut pipeline, catalog) = (pipeline(ROUTED), catalog());
    pipeline.set_stage_setting(&catalog, "split", "routes", json!([{ "output": "2", "condition": "${true}" }]));
    assert_eq!(pipeline.stage("tidy").unwrap().inputs, []);
    pipeline.remove_stage("tidy");
    assert_eq!(pipeline.stage("out").unwrap().inputs, [Port::new("split", "2"), Port::new("split", "default")]);
}

#[test]
fn new_stages_and_rows_get_unused_names_and_defaults_are_left_out() {
    let (mut pipeline, catalog) = (pipeline(""), catalog());
    let added = [(); 2].map(|()| pipeline.add_stage(catalog.stage("read").unwrap(), Position::default()));
    assert_eq!(added, ["read", "read_2"]);
    pipeline.set_stage_setting(&catalog, "read", "batch", json!(5));
    assert_eq!(json!(pipeline.stages[0].settings), json!({ "batch": 5 }));
    pipeline.set_stage_setting(&catalog, "read", "batch", json!(10));
    assert_eq!(json!(pipeline.stages[0].settings), json!({}));
    let routes = &catalog.stage("route").unwrap().fields[0];
    assert_eq!(routes.new_row(&[json!({ "output": "card" }), json!({ "output": "3" })]), json!({ "output": "4" }));
}

#[test]
fn arranging_flows_left_to_right_and_keeps_a_long_link_clear() {
    let mut pipeline = pipeline(ROUTED);
    pipeline.arrange_if_needed();
    let cells: Vec<_> = pipeline.layout.values().map(|position| (position.x / 240, position.y / 120)).collect();
    assert_eq!(cells, [(0, 0), (1, 0), (2, 1), (3, 0)]);

    pipeline.layout["out"].y = 900;
    pipeline.arrange_if_needed();
    assert_eq!(pipeline.layout["out"].y, 900);
}

#[test]
fn arranging_stacks_stages_in_the_order_of_the_outputs_that_feed_them() {
    let mut pipeline = pipeline("");
    pipeline.stages.push(Stage::new("split", "route"));
    for output in ["default", "10", "2"] {
        pipeline.stages.push(Stage { inputs: vec![Port::new("split", output)], ..Stage::new(output, "write") });
    }
    pipeline.arrange();
    assert_eq!(["2", "10", "default"].map(|id| pipeline.layout[id].y / 120), [0, 1, 2]);
}

#[test]
fn arranging_leaves_room_under_a_card_with_many_outputs() {
    let mut pipeline = pipeline("stages: [{id: split, type: route}, {id: other, type: read}]");
    let inputs = (1..=6).map(|output| Port::new("split", output.to_string())).collect();
    pipeline.stages.push(Stage { inputs, ..Stage::new("out", "write") });
    pipeline.arrange();
    assert_eq!(pipeline.layout["other"].y, 6 * 24 + 8 + 56);
}

#[test]
fn a_spliced_stage_takes_the_place_of_one_link_and_gets_room() {
    let (mut pipeline, catalog) = (pipeline(ROUTED), catalog());
    pipeline.arrange();
    let (from, before) = (Port::new("split", "1"), pipeline.clone());
    let id = pipeline.add_stage(catalog.stage("change").unwrap(), pipeline.layout["split"]);
    pipeline.splice(&catalog, &from, "tidy", &id).unwrap();
    pipeline.make_room("split", &id, "tidy");
    assert_eq!([inputs(&pipeline, "change"), inputs(&pipeline, "tidy")], [["split.1"], ["change"]]);
    assert_eq!(["in", "split", "change", "tidy", "out"].map(|id| pipeline.layout[id].x / 240), [0, 1, 2, 3, 4]);
    pipeline.remove_and_heal(&id);
    assert_eq!(pipeline.stages, before.stages);
}

#[test]
fn a_splice_that_cannot_work_changes_nothing() {
    let (mut pipeline, catalog) = (pipeline(ROUTED), catalog());
    pipeline.add_stage(catalog.stage("write").unwrap(), Position::default());
    let before = pipeline.clone();
    let mut splice = |id| pipeline.splice(&catalog, &Port::main("in"), "split", id);
    assert_eq!(splice("write"), Err(LinkRefusal::NoOutput));
    assert_eq!(splice("in"), Err(LinkRefusal::IntoOrigin));
    assert_eq!(splice("tidy"), Err(LinkRefusal::Cycle));
    assert_eq!(pipeline, before);
}

#[test]
fn healing_links_each_source_once_and_drops_what_hung_on_the_stage() {
    let mut pipeline = pipeline(&format!("{ROUTED}  - {{id: log, type: write, inputs: [split.events]}}"));
    ["in", "split.1"].into_iter().for_each(|port| watch(&mut pipeline, port));
    pipeline.remove_and_heal("split");
    assert_eq!(inputs(&pipeline, "tidy"), ["in"]);
    assert_eq!(inputs(&pipeline, "out"), ["tidy", "in"]);
    assert!(inputs(&pipeline, "log").is_empty());
    assert_eq!(watched(&pipeline), ["in"]);
}

const WITH_SECRETS: &str = "
parameters: {DOMAIN: example.com, HOST: 'db.${DOMAIN}', UNUSED: '1'}
stages:
  - {id: in, type: read, name: Orders, settings: {host: '${HOST}', mode: login, key: 'millrace-secret:k1'}}
  - {id: tidy, type: change, inputs: [in, pipeline.errors]}
  - {id: out, type: write, inputs: [tidy]}
layout: {in: {left: 40, top: 80}, tidy: {left: 300, top: 8}, out: {left: 600, top: 0}}
";

#[test]
fn a_copy_carries_its_links_rules_parameters_and_references() {
    let mut source = pipeline(WITH_SECRETS);
    ["in", "tidy"].into_iter().for_each(|port| watch(&mut source, port));
    let clip = Pipeline::from_clipboard(&source.copy(&catalog(), &ids(&["tidy", "in"]))).unwrap();
    let mut target = pipeline("parameters: {DOMAIN: example.org}\nstages: [{id: in, type: read, name: Orders}]");
    watch(&mut target, "in");

    let pasted = target.paste(&clip, Position { x: 1000, y: 1000 }).unwrap();
    assert_eq!((pasted.stages, pasted.differing), (ids(&["in_2", "tidy"]), ids(&["DOMAIN"])));
    assert_eq!(inputs(&target, "tidy"), ["in_2", "pipeline.errors"]);
    assert_eq!(json!(target.parameters), json!({ "DOMAIN": "example.org", "HOST": "db.${DOMAIN}" }));
    assert_eq!((&*target.stages[1].name, &target.stages[1].settings), ("Orders 2", &source.stages[0].settings));
    assert_eq!(watched(&target), ["in", "in_2"]);
    assert_ne!(target.rules[0].id, target.rules[1].id);
    assert_eq!(target.layout["in_2"], Position { x: 1000, y: 1072 });
    assert_eq!(target.paste(&target.excerpt(&ids(&["in_2"])), Position::default()).unwrap().stages, ["in_3"]);
}

#[test]
fn a_secret_in_plain_text_stays_off_the_clipboard() {
    let source = pipeline(&WITH_SECRETS.replace("millrace-secret:k1", "open sesame"));
    let text = source.copy(&catalog(), &ids(&["in"]));
    assert!(text.contains("login") && !text.contains("sesame"), "{text}");
}

#[test]
fn a_box_is_copied_with_its_parameters_which_go_when_the_last_copy_does() {
    let (mut source, catalog) = (pipeline(""), catalog());
    let document = pipeline("parameters: {HOST: db}\nstages: [{id: in, type: read, settings: {host: '${HOST}'}}]");
    let used = FragmentUse { source: None, prefix: "P_".to_owned(), document };
    let id = source.add_fragment(&catalog, used, Position::default());
    source.parameters["P_HOST"] = "replica".to_owned();
    let clip = Pipeline::from_clipboard(&source.copy(&catalog, &[id])).unwrap();

    let mut target = pipeline("stages: [{id: out, type: write, inputs: [test_01]}]");
    target.paste(&clip, Position::default()).unwrap();
    assert_eq!(validate(&target, &catalog).issues, []);
    assert_eq!(target.paste(&clip, Position::default()).unwrap().stages, ["test_02"]);
    target.remove_stage("test_01");
    assert_eq!(json!(target.parameters), json!({ "P_HOST": "replica" }));
    target.remove_stage("test_02");
    assert!(target.parameters.is_empty());

    target.kind = PipelineKind::Fragment;
    assert_eq!(target.paste(&clip, Position::default()), Err(PasteRefusal::NestedFragment));
}

#[test]
fn what_cannot_be_pasted_is_refused_with_its_reason() {
    for text in ["", "milk, eggs", "a: b: c", "{\"name\": 1}"] {
        assert_eq!(Pipeline::from_clipboard(text), Err(PasteRefusal::NoStages), "{text}");
    }
    let broken = Pipeline::from_clipboard("format: 1\nname: A\nstages: [{id: a}]").unwrap_err().to_string();
    assert!(broken.contains("line 3, column 10: missing field `type`"), "{broken}");
    assert_eq!(Pipeline::from_clipboard(&" ".repeat(5 << 20)), Err(PasteRefusal::TooLarge));

    let mut target = Pipeline { engine: EngineType::Transformer, ..pipeline("") };
    let refusal = target.paste(&pipeline(ROUTED), Position::default()).unwrap_err();
    assert_eq!(refusal.to_string(), "Those stages are for Data Collector, and these are for Transformer.");
    assert!(target.stages.is_empty());
}

#[test]
fn a_pasted_link_never_lands_on_a_stage_that_was_here_before() {
    let mut target = pipeline(ROUTED);
    target.paste(&pipeline("stages: [{id: bin, type: write, inputs: [in]}]"), Position::default()).unwrap();
    assert!(inputs(&target, "bin").is_empty());
}
