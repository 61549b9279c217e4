//! Passwords and TLS, which the replication connections do by themselves.

use std::sync::Arc;

use millrace_connect::{ServerTls, reactor, spawn};
use millrace_stage::{Context, Form, json};
use millrace_trials::Certificates;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_util::task::AbortOnDropHandle;

use crate::harness::{Db, Kind};

const ITEMS: &str = "CREATE TABLE items (id int PRIMARY KEY)";

/// Offers TLS in front of the PostgreSQL server, on an address that the certificate names or on one that it does not.
fn tls_front(certificates: &Certificates, host: &str) -> (u16, AbortOnDropHandle<()>) {
    let settings = json!({"tls": true, "certificate": certificates.certificate, "private_key": certificates.key});
    let config = ServerTls::from_settings(settings.as_object().unwrap(), &Context::default()).unwrap().config();
    let acceptor = TlsAcceptor::from(Arc::new(config.unwrap().unwrap()));
    let listener = reactor().block_on(TcpListener::bind((host, 0))).unwrap();
    let port = listener.local_addr().unwrap().port();
    let serve = |mut client: TcpStream, acceptor: TlsAcceptor| async move {
        client.read_u64().await?;
        client.write_u8(b'S').await?;
        let mut server = TcpStream::connect(("127.0.0.1", Kind::Postgres.port())).await?;
        tokio::io::copy_bidirectional(&mut acceptor.accept(client).await?, &mut server).await
    };
    let task = spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(serve(client, acceptor.clone()));
        }
    });
    (port, task)
}

#[test]
fn a_password_is_proved_with_scram() {
    let db = Db::new(Kind::Postgres, ITEMS);
    let role = &db.name;
    db.run(&format!("CREATE ROLE {role} LOGIN REPLICATION PASSWORD 'sésame' IN ROLE with_password"));
    db.run("CREATE PUBLICATION p FOR ALL TABLES");
    let login = |password| json!({"user": role, "password": password, "publication": "p"});
    assert_eq!(db.changes(login("sésame"), "INSERT INTO items VALUES (1)").values(), [json!({"id": 1})]);
    let fault = db.fault(login("mistaken"));
    assert!(fault.field == "password" && !fault.message.contains("mistaken"), "{fault}");
}

#[test]
fn each_ssl_mode_checks_what_it_promises() {
    let (db, ours, other) = (Db::new(Kind::Postgres, ITEMS), Certificates::generate(), Certificates::generate());
    let ((named, _named), (unnamed, _unnamed)) = (tls_front(&ours, "127.0.0.1"), tls_front(&ours, "127.0.0.2"));
    let (named, unnamed) = (db.url_at(named), db.url_at(unnamed).replace("127.0.0.1", "127.0.0.2"));
    let settings =
        |url: &str, mode, authority: &str| json!({"url": format!("{url}?sslmode={mode}"), "ca_certificate": authority});
    for (url, mode, authority, is_accepted) in [
        (&db.url(), "require", "", false),
        (&unnamed, "prefer", "", true),
        (&unnamed, "require", "", true),
        (&unnamed, "verify-ca", &ours.authority, true),
        (&named, "verify-ca", &other.authority, false),
        (&named, "verify-ca", "", false),
        (&unnamed, "verify-full", &ours.authority, false),
        (&named, "verify-full", &other.authority, false),
    ] {
        assert_eq!(db.check(settings(url, mode, authority)).is_ok(), is_accepted, "{mode} at {url}");
    }
    let read = db.changes(settings(&named, "verify-full", &ours.authority), "INSERT INTO items VALUES (1)");
    assert_eq!(read.values(), [json!({"id": 1})]);
}

/// MySQL makes itself a certificate, and MariaDB has none.
#[test]
fn the_binary_log_is_read_without_tls_only_where_that_is_allowed() {
    for (kind, mode, is_accepted) in
        [(Kind::MariaDb, "require", false), (Kind::MySql, "require", true), (Kind::MySql, "verify-full", false)]
    {
        let db = Db::new(kind, ITEMS);
        assert_eq!(
            db.check(json!({"url": format!("{}?sslmode={mode}", db.url())})).is_ok(),
            is_accepted,
            "{kind:?} {mode}"
        );
    }
}
