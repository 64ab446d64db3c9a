//! Which addresses are on the public internet, by IANA's registries of special ones.

use std::net::IpAddr;
use std::sync::LazyLock;

use ipnet::IpNet;

const SPECIAL: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 \
    192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 \
    203.0.113.0/24 224.0.0.0/3 ::/3 2001::/23 2001:db8::/32 2002::/16 3fff::/20 4000::/2 8000::/1";

pub fn is_public(address: IpAddr) -> bool {
    static NETWORKS: LazyLock<Vec<IpNet>> =
        LazyLock::new(|| SPECIAL.split(' ').map(|it| it.parse().expect("a network")).collect());
    !NETWORKS.iter().any(|network| network.contains(&address))
}

#[cfg(test)]
mod tests {
    /// The rule is tested apart from the client, so that no test can send anything to these.
    #[test]
    fn only_public_addresses_are() {
        let is_public = |address: &str| super::is_public(address.parse().unwrap());
        assert!(["1.1.1.1", "172.32.0.1", "2606:4700::1"].into_iter().all(is_public));
        let special = [
            "10.1.2.3",
            "169.254.0.9",
            "100.64.0.1",
            "0.0.0.0",
            "::1",
            "::ffff:127.0.0.1",
            "fd00::1",
            "64:ff9b::a00:1",
        ];
        assert!(!special.into_iter().any(is_public));
    }
}
