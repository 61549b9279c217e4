//! Live updates. Files change behind the engine's back too, so it looks for changes and does not wait to be told.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::HeaderMap;
use axum::response::Response;
use millrace_protocol::{Change, Subject};
use serde_json::json;

use super::{This, account, itself};
use crate::Engine;
use crate::api::{Refusal, blocking};
use crate::home::{runs, views};

const PAUSE: Duration = Duration::from_millis(400);

/// By subject and id, a text that differs whenever the thing does.
type Marks = [(Subject, BTreeMap<String, String>); 3];

pub async fn follow(State(engine): This, headers: HeaderMap, upgrade: WebSocketUpgrade) -> Result<Response, Refusal> {
    // Before the page reads everything anew, so that no change falls in between.
    let known = blocking(&engine, marks).await?;
    Ok(upgrade.on_upgrade(async move |socket| tell(engine, headers, socket, known).await.unwrap_or_default()))
}

async fn tell(engine: Arc<Engine>, headers: HeaderMap, mut socket: WebSocket, mut known: Marks) -> Option<()> {
    loop {
        if let Ok(None | Some(Err(_))) = tokio::time::timeout(PAUSE, socket.recv()).await {
            return None;
        }
        account::admit(&engine, &headers).ok()?;
        let now = blocking(&engine, marks).await.ok()?;
        for ((subject, before), (_, after)) in known.iter().zip(&now) {
            let gone = before.keys().filter(|id| !after.contains_key(*id));
            for id in after.keys().filter(|id| before.get(*id) != after.get(*id)).chain(gone) {
                let change = Change { subject: *subject, id: id.clone(), action: "changed".to_owned() };
                socket.send(Message::text(json!(change).to_string())).await.ok()?;
            }
        }
        known = now;
    }
}

fn marks(engine: &Arc<Engine>) -> Result<Marks, Refusal> {
    let files = engine.home.folder.survey()?.into_iter();
    let of_file = |(id, written): (String, _)| {
        let mark = format!("{written:?} {:?}", engine.home.history_written(&id));
        (id, mark)
    };
    let controlled =
        views::all_controlled(engine).map(|run| (views::controlled_id(&run.job), run.started_at.to_string()));
    let going = engine.home.runs.going_ids().into_iter().map(|id| (id, String::new()));
    let pipelines: BTreeMap<_, _> = going.chain(files.map(of_file)).chain(controlled).collect();
    let of_job = |id: &String| Some((id.clone(), runs::mark(engine, id)?));
    let jobs = pipelines.keys().filter_map(of_job).collect();
    let itself = json!([itself::describe(engine), *engine.profile.borrow()]).to_string();
    Ok([
        (Subject::Pipeline, pipelines),
        (Subject::Job, jobs),
        (Subject::Engine, [(engine.as_named().id, itself)].into()),
    ])
}
