//! What Prometheus gets from an engine.

use crate::{Desk, free_port, wait_until};

const TOKEN: &str = "for Prometheus alone";

/// The status and the body, or none if nothing listens yet.
fn scrape(port: &str, token: &str) -> Option<(u16, String)> {
    #[expect(deprecated, reason = "it is the provider that the binary is built with")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let response = client.get(format!("http://127.0.0.1:{port}/metrics")).bearer_auth(token).send().await.ok()?;
        Some((response.status().as_u16(), response.text().await.ok()?))
    })
}

#[test]
fn an_engine_gives_its_metrics_for_a_token_even_without_its_hub() {
    let desk = Desk::new();
    desk.copying(300, 0);
    let hub = desk.hub();
    let (token, port) = (desk.engine_token(), free_port());
    let engine = |flags: &[&str]| {
        let url = desk.url();
        let own = ["engine", "--hub", &url, "--token", &token, "--port", &port, "--data-dir", "engine"];
        let engine = desk.spawn(&[&own, flags].concat());
        wait_until("the engine answers", || scrape(&port, "").is_some());
        engine
    };

    let closed = engine(&[]);
    for given in ["", &token] {
        let (status, body) = scrape(&port, given).unwrap();
        assert!(status == 401 && body.contains("--metrics-token"), "{status} {body}");
    }
    drop(closed);

    let _open = engine(&["--metrics-token", TOKEN]);
    let job = desk.start_job(&[]);
    wait_until("the file is read", || desk.records_read(&job) == 300);
    drop(hub);
    assert_eq!(scrape(&port, "for another").unwrap().0, 401);
    let (_, text) = scrape(&port, TOKEN).unwrap();
    let labels = format!(r#"job_id="{job}",job_name="Copy",job_instance="1""#);
    for line in [
        format!(r#"millrace_run_state{{{labels},state="running"}} 1.0"#),
        format!(r#"millrace_records_total{{{labels},kind="input"}} 300.0"#),
        format!(r#"millrace_stage_records_total{{{labels},stage="write",kind="output"}} 300.0"#),
    ] {
        assert!(text.lines().any(|own| own == line), "{line} is not in\n{text}");
    }
    let memory = text.lines().find(|line| line.starts_with("millrace_process_memory_bytes")).unwrap();
    assert!(memory.rsplit(' ').next().unwrap().parse::<f64>().unwrap() > 1e6, "{memory}");
}
