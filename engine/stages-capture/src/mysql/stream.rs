//! The binary log, as the server sends it to a replica.

use std::time::Duration;

use futures_util::StreamExt;
use millrace_stage::{Context, StageError};
use millrace_stages_database::Dialect;
use mysql_async::binlog::events::Event;
use mysql_async::{BinlogStream, BinlogStreamRequest, Error, Sid};

use super::gtids::Gtids;
use super::offset::{FIRST_POSITION, Offset};
use super::server::{Outcome, Server, cause, code, failed};
use crate::relay::{Relay, Sender};

/// A heartbeat is due each half second while there is nothing else.
const HEARTBEAT: &str = "SET @master_heartbeat_period = 500000000, @source_heartbeat_period = 500000000";
const LONGEST_SILENCE: Duration = Duration::from_secs(300);
const CANNOT_SEND_LOG: u16 = 1236;
const SAME_ID: u16 = 4052;

pub enum Arrival {
    /// Comes first, with the rank of the end of the server's log.
    Start(u64),
    Event(Box<Event>),
}

pub fn start(server: Server, from: Offset, server_id: Option<u32>, context: &Context) -> Relay<Arrival> {
    Relay::start(context, |sender| async move {
        follow(server, &from, server_id, sender).await.map_err(|it| explained(it, &from))
    })
}

/// The server ends an earlier stream that has the same id.
pub async fn request(mut server: Server, from: &Offset, server_id: Option<u32>) -> Outcome<BinlogStream> {
    server.run(HEARTBEAT).await?;
    let request = BinlogStreamRequest::new(server_id.unwrap_or_else(|| fastrand::u32(1 << 30..1 << 31)));
    if server.is_mariadb() {
        // Or it would turn its GTID events into older ones.
        server.run("SET @mariadb_slave_capability = 4").await?;
    }
    let request = match &from.gtids {
        None => request.with_filename(from.file.as_bytes()).with_pos(from.position.into()),
        Some(gtids) if server.is_mariadb() => {
            server.run(&format!("SET @slave_connect_state = {}", Dialect::MySql.text(&gtids.to_string()))).await?;
            request.with_pos(FIRST_POSITION.into())
        }
        Some(gtids) => request.with_gtid().with_gtid_set(sids(gtids)?).with_pos(FIRST_POSITION.into()),
    };
    server.connection.get_binlog_stream(request).await
}

async fn follow(mut server: Server, from: &Offset, server_id: Option<u32>, sender: Sender<Arrival>) -> Outcome<()> {
    sender.send(Arrival::Start(server.end_of_log().await?.rank()), 0).await;
    let mut stream = request(server, from, server_id).await?;
    loop {
        let event = next(&mut stream).await?;
        let bytes = size_of::<Event>() + event.data().len();
        sender.send(Arrival::Event(Box::new(event)), bytes).await;
    }
}

pub async fn next(stream: &mut BinlogStream) -> Outcome<Event> {
    let silent = |_| Error::Other(format!("the server has sent nothing for {} s", LONGEST_SILENCE.as_secs()).into());
    let event = tokio::time::timeout(LONGEST_SILENCE, stream.next()).await.map_err(silent)?;
    event.ok_or_else(|| Error::Other("the server has ended the stream".into()))?
}

fn sids(gtids: &Gtids) -> Outcome<Vec<Sid<'static>>> {
    Ok(gtids.items().map(|item| item.parse()).collect::<Result<_, std::io::Error>>()?)
}

fn explained(error: Error, from: &Offset) -> StageError {
    let said = cause(&error);
    match code(&error) {
        Some(CANNOT_SEND_LOG | SAME_ID) if said.contains("same server_") => StageError::new(
            "server_id_in_use",
            "Another reader has connected with the same server ID. Give each its own, or none.",
        ),
        Some(CANNOT_SEND_LOG) => {
            let place = from
                .gtids
                .as_ref()
                .map_or_else(|| format!("{}:{}", from.file, from.position), |it| format!("the GTIDs {it}"));
            let remedy =
                "If that log has been purged, reset the origin, and take a snapshot to make up for what was missed.";
            StageError::new(
                "log_lost",
                format!("The server cannot send its log from {place}. {remedy} It says: {said}."),
            )
        }
        _ => failed("Reading the log failed")(error),
    }
}
