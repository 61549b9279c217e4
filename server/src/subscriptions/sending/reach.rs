//! Which addresses a webhook may reach: public ones, and those that the hub's administrator lists.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use ipnet::IpNet;
use url::Host;

/// From IANA's registries of special-purpose addresses, with multicast. The last is Azure's platform address.
const NOT_PUBLIC: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
    192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
    2001::/23 2001:db8::/32 2002::/16 3fff::/20 168.63.129.16/32";

static NETWORKS: LazyLock<Vec<IpNet>> =
    LazyLock::new(|| NOT_PUBLIC.split(' ').map(|network| network.parse().expect("a test uses these")).collect());

#[derive(Debug, Default)]
pub struct Reach {
    networks: Vec<IpNet>,
    hosts: Vec<String>,
}

impl Reach {
    /// The error is the entry that is neither a network, an address nor a host's name.
    pub fn parse(entries: &[String]) -> Result<Self, String> {
        let mut reach = Self::default();
        let is_name = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._".contains(letter));
        for entry in entries.iter().map(|entry| entry.trim()) {
            match (entry.parse().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)), Host::parse(entry)) {
                (Ok(network), _) => reach.networks.push(network),
                (_, Ok(Host::Domain(name))) if is_name(&name) => reach.hosts.push(name),
                _ => return Err(entry.to_owned()),
            }
        }
        Ok(reach)
    }

    /// Whether a URL with this host may be sent to this address, which the host is or resolves to.
    pub fn admits(&self, host: &str, address: IpAddr) -> bool {
        let address = unwrapped(address);
        is_public(address)
            || self.networks.iter().any(|network| network.contains(&address))
            || self.hosts.iter().any(|listed| listed.eq_ignore_ascii_case(host))
    }
}

/// The IPv4 address that an IPv4-mapped or a NAT64 one leads to.
fn unwrapped(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(wide) if wide.segments().starts_with(&[0x64, 0xff9b, 0, 0, 0, 0]) => {
            Ipv4Addr::from_bits(wide.to_bits() as u32).into()
        }
        _ => address.to_canonical(),
    }
}

fn is_public(address: IpAddr) -> bool {
    // All public IPv6 addresses are in 2000::/3.
    let is_unicast = !matches!(address, IpAddr::V6(wide) if wide.segments()[0] >> 13 != 1);
    is_unicast && !NETWORKS.iter().any(|network| network.contains(&address))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted<'a>(entries: &[&str], host: &str, addresses: &'a str) -> Vec<&'a str> {
        let reach = Reach::parse(&entries.iter().map(|entry| entry.to_string()).collect::<Vec<_>>()).unwrap();
        addresses.split_whitespace().filter(|address| reach.admits(host, address.parse().unwrap())).collect()
    }

    #[test]
    fn no_form_of_an_address_that_is_not_public_is_admitted() {
        let addresses = "0.0.0.0 127.0.0.1 127.255.0.9 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254
            100.100.100.200 192.0.0.192 198.18.0.1 203.0.113.7 224.0.0.1 255.255.255.255 168.63.129.16
            :: ::1 fe80::1 fc00::1 fd00:ec2::254 fec0::1 ff02::1 2001:db8::1 2001::1 2002:7f00:1::1 ::127.0.0.1
            ::ffff:127.0.0.1 ::ffff:169.254.169.254 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::8.8.8.8";
        assert_eq!(admitted(&[], "a.test", addresses), [""; 0]);
    }

    #[test]
    fn public_addresses_are_admitted() {
        let addresses = "1.1.1.1 172.15.255.255 172.32.0.0 100.128.0.0 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::8.8.8.8";
        assert_eq!(admitted(&[], "a.test", addresses).join(" "), addresses);
    }

    #[test]
    fn the_list_admits_what_it_names_and_no_more() {
        let (list, addresses) =
            (["10.1.0.0/16", "::1", "Chat.Corp.test"], "10.1.2.3 ::ffff:10.1.2.3 10.2.0.1 ::1 127.0.0.1");
        assert_eq!(admitted(&list, "a.test", addresses), ["10.1.2.3", "::ffff:10.1.2.3", "::1"]);
        assert_eq!(admitted(&list, "chat.corp.test", "10.2.0.1"), ["10.2.0.1"]);
        assert_eq!(admitted(&list, "evil.chat.corp.test", "10.2.0.1"), [""; 0]);
        for entry in ["", "10.0.0.0/33", "http://a.test", "a.test:80", "*.a.test", "10.1"] {
            assert_eq!(Reach::parse(&[entry.to_owned()]).unwrap_err(), entry);
        }
    }
}
