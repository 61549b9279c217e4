//! Edits and layout.

use millrace_model::{LinkRefusal, Port, Position, Stage};
use serde_json::json;

use crate::{ROUTED, catalog, pipeline};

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
    let ids = [(); 2].map(|()| pipeline.add_stage(catalog.stage("read").unwrap(), Position::default()));
    assert_eq!(ids, ["read", "read_2"]);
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
