//! The Elasticsearch stages, against OpenSearch.

mod busy;
mod connection;
mod destination;
mod origin;

use std::sync::atomic::{AtomicUsize, Ordering};

use millrace_connect::{ClientTls, http, reactor};
use millrace_model::{Pipeline, Stage};
use millrace_stage::{Json, Settings, json};
use millrace_stages_search::stages;
use millrace_trials::{Bench, Link, definitions, pipeline, service, stage};

const PATIENCE: &str = "cluster_manager_timeout=5m&timeout=5m";

#[test]
fn each_definition_makes_a_form_that_works() {
    definitions::check(stages());
}

/// An index of a test's own, which the test reaches directly and the stages through a link.
struct Index {
    name: String,
    link: Link,
}

impl Index {
    /// `fields` are the properties of its mapping, beside `id`.
    fn with(fields: Json) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let name = format!("trial-{}-{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let settings = json!({"number_of_shards": 2, "number_of_replicas": 0, "translog.durability": "async"});
        // On a busy machine, the cluster can take longer to change a mapping than it lets a request wait.
        let mappings = json!({"dynamic": false, "properties": merged(json!({"id": {"type": "long"}}), fields)});
        call("PUT", &format!("{name}?{PATIENCE}"), json!({"settings": settings, "mappings": mappings}).to_string());
        Self { name, link: Link::to(service("opensearch").parse().unwrap()) }
    }

    fn new() -> Self {
        Self::with(Json::Null)
    }

    fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.link.port())
    }

    fn stage(&self, stage_type: &str, more: Json) -> Stage {
        stage(stage_type, merged(json!({"url": self.url(), "index": self.name, "retries": 1}), more).into())
    }

    fn reading(&self, more: Json) -> Pipeline {
        without_retries([self.stage("elasticsearch_origin", more), stage("sink", Json::Null)])
    }

    fn writing(&self, more: Json) -> Pipeline {
        without_retries([stage("feed", Json::Null), self.stage("elasticsearch_destination", more)])
    }

    /// Each has its `id` as its ID.
    fn add(&self, documents: impl IntoIterator<Item = Json>) {
        let lines = |document: Json| format!("{}\n{document}\n", json!({"index": {"_id": document["id"].to_string()}}));
        let answer = call("POST", &format!("{}/_bulk?refresh", self.name), documents.into_iter().map(lines).collect());
        assert_eq!(answer["errors"], false, "{answer}");
    }

    /// In the order of their `id`.
    fn documents(&self) -> Vec<Json> {
        documents_of(&self.name)
    }
}

fn documents_of(index: &str) -> Vec<Json> {
    call("POST", &format!("{index}/_refresh"), String::new());
    let answer = call("POST", &format!("{index}/_search"), json!({"size": 10_000, "sort": "id"}).to_string());
    answer["hits"]["hits"].as_array().unwrap().iter().map(|hit| hit["_source"].clone()).collect()
}

fn call(method: &str, path: &str, body: String) -> Json {
    let client = http::client_builder(&ClientTls::default()).unwrap().build().unwrap();
    let request = client.request(method.parse().unwrap(), format!("http://127.0.0.1:{}/{path}", service("opensearch")));
    reactor().block_on(async {
        let response = request.header("content-type", "application/json").body(body).send().await.unwrap();
        assert!(response.status().is_success(), "{method} {path}: {:?}", response.text().await);
        response.json().await.unwrap()
    })
}

fn without_retries(stages: [Stage; 2]) -> Pipeline {
    Pipeline { settings: merged(json!({"retry_attempts": 0}), Json::Null), ..pipeline(stages) }
}

fn bench() -> Bench {
    Bench::new(stages())
}

fn merged(base: Json, more: Json) -> Settings {
    [base, more].into_iter().flat_map(|part| part.as_object().cloned().unwrap_or_default()).collect()
}

/// The settings without the address, the input and the output of a stage's example.
fn example(stage_type: &str) -> (Json, Vec<Json>, Vec<Json>) {
    let entry = stages().into_iter().find(|entry| entry.about.stage_type == stage_type).unwrap();
    let [example] = entry.examples else { panic!("each example needs a test") };
    let mut settings = definitions::lone_stage(stage_type, example.settings).stages.remove(0).settings;
    settings.retain(|name, _| name != "url" && name != "index");
    let values = |text: &str| text.trim().lines().map(|line| line.parse().unwrap()).collect();
    (settings.into(), values(example.input), values(example.outputs[0]))
}

fn error_codes(bench: &Bench) -> Vec<String> {
    bench.errors().into_iter().map(|stored| stored.error.code).collect()
}
