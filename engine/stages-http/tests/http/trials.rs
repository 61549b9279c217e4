//! The shared trials, for each origin and the destination.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::time::Duration;

use millrace_connect::ClientTls;
use millrace_model::Stage;
use millrace_record::Record;
use millrace_stage::{Entry, Json, json};
use millrace_trials::{DestinationRig, Link, OriginRig, destination_trials, free_port, origin_trials, records, stage};

use crate::site::{Site, local, status, try_send};

origin_trials!(http_client, Paged::new());
origin_trials!(http_server, Pushed::new("http_server"));
origin_trials!(rest_service, Pushed::new("rest_service"));
origin_trials!(tcp_server, Pushed::new("tcp_server"));
destination_trials!(http_destination, Collector::new());

const BAD_LINE: &str = "{\"id\": oops}\n";

fn line(id: i64, text: &str) -> String {
    format!("{}\n", json!({"id": id, "text": text}))
}

/// An API that pages by offset.
struct Paged {
    lines: Arc<Mutex<Vec<String>>>,
    link: Link,
    _site: Site,
}

impl Paged {
    fn new() -> Self {
        let lines = Arc::<Mutex<Vec<String>>>::default();
        let served = lines.clone();
        let site = Site::new(move |seen| {
            let from = seen.parameter("from").unwrap().parse().unwrap();
            let page: String = served.lock().unwrap().iter().skip(from).take(100).cloned().collect();
            // Alone, it could not be told from an error page, and would be asked for again.
            if page == BAD_LINE { String::new() } else { page }
        });
        Self { lines, link: Link::to(site.port), _site: site }
    }
}

impl OriginRig for Paged {
    const IS_EXACT: bool = true;

    fn stages(&self) -> Vec<Entry> {
        millrace_stages_http::stages()
    }

    fn origin(&self) -> Stage {
        let url = local(self.link.port());
        stage(
            "http_client",
            json!({"url": url, "path": "?from=${startAt}", "paging": "offset", "interval_millis": 100}),
        )
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn supply(&self, ids: Range<i64>, text: &str) {
        self.lines.lock().unwrap().extend(ids.map(|id| line(id, text)));
    }

    fn supply_bad(&self) {
        self.lines.lock().unwrap().push(BAD_LINE.to_owned());
    }
}

/// A sender that repeats each message until it is acknowledged.
struct Pushed {
    stage_type: &'static str,
    port: u16,
    link: Arc<Link>,
    queue: mpsc::Sender<String>,
}

impl Pushed {
    fn new(stage_type: &'static str) -> Self {
        let (port, (queue, queued)) = (free_port(), mpsc::channel::<String>());
        let link = Arc::new(Link::to(port));
        let alive = Arc::downgrade(&link);
        std::thread::spawn(move || {
            for lines in queued {
                while let Some(port) = Weak::upgrade(&alive).map(|link| link.port())
                    && !is_acknowledged(stage_type, port, &lines)
                {
                    std::thread::sleep(Duration::from_millis(50));
                }
            }
        });
        Self { stage_type, port, link, queue }
    }
}

fn is_acknowledged(stage_type: &str, port: u16, lines: &str) -> bool {
    if stage_type != "tcp_server" {
        return try_send(&ClientTls::default(), "POST", &local(port), &[], lines.to_owned())
            .is_ok_and(|it| it.status < 500);
    }
    let exchange = |mut stream: TcpStream| {
        stream.write_all(lines.as_bytes())?;
        stream.read_exact(&mut vec![0; lines.lines().count()])
    };
    TcpStream::connect(("127.0.0.1", port)).and_then(exchange).is_ok()
}

impl OriginRig for Pushed {
    const IS_EXACT: bool = false;

    fn stages(&self) -> Vec<Entry> {
        millrace_stages_http::stages()
    }

    fn origin(&self) -> Stage {
        match self.stage_type {
            "tcp_server" => stage("tcp_server", json!({"ports": [self.port], "record_ack": "k"})),
            other => stage(other, json!({"port": self.port})),
        }
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn supply(&self, ids: Range<i64>, text: &str) {
        let lines: Vec<_> = ids.map(|id| line(id, text)).collect();
        lines.chunks(25).for_each(|lines| self.queue.send(lines.concat()).unwrap());
    }

    fn supply_bad(&self) {
        self.queue.send(BAD_LINE.to_owned()).unwrap();
    }
}

/// An API that takes any record with an id.
struct Collector {
    link: Link,
    site: Site,
}

impl Collector {
    fn new() -> Self {
        let site = Site::new(|seen| status(if seen.text().contains("\"id\"") { 200 } else { 422 }));
        Self { link: Link::to(site.port), site }
    }
}

impl DestinationRig for Collector {
    const IS_EXACT: bool = false;

    fn stages(&self) -> Vec<Entry> {
        millrace_stages_http::stages()
    }

    fn destination(&self) -> Stage {
        stage("http_destination", json!({"url": local(self.link.port()), "parallel_requests": 4}))
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn bad_record(&self) -> Record {
        records(r#"{"name": "none"}"#).remove(0)
    }

    fn written(&self) -> Vec<i64> {
        self.site
            .seen()
            .iter()
            .filter_map(|seen| serde_json::from_slice::<Json>(&seen.body).ok()?["id"].as_i64())
            .collect()
    }
}
