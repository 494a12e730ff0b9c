import random
from ipaddress import IPv4Address

import pytest

from trawline.net.public_addresses import is_public

NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.255.255.254 169.254.1.1
    172.16.0.0 172.31.255.255 192.0.0.9 192.0.2.1 192.88.99.1 192.168.1.1 198.19.255.255
    198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 ::127.0.0.1 ::8.8.8.8 ::ffff:0.0.0.0 ::ffff:0:7f00:1 64:ff9b:1::808:808 100::1 2001::1
    2001:0:808:808::80ff:fffe 2001:db8::1 3fff::1 5f00::1 fc00::1 fd00::1 fe80::1 fec0::1 ff0e::1
    fe80::1%eth0 2606:4700::1%1 ::ffff:8.8.8.8%1
    localhost 127.1 0x7f.0.0.1 010.0.0.1 2130706433 [::1] 8.8.8.8/32
"""
PUBLIC = """
    1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0
    198.20.0.0 223.255.255.255 2606:4700::1 2001:200::1
"""


@pytest.mark.parametrize("address", [*NOT_PUBLIC.split(), ""])
def test_special_addresses_and_other_text_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", PUBLIC.split())
def test_public_addresses(address):
    assert is_public(address)


def test_ipv6_wrappers_are_as_public_as_what_they_carry():
    rng = random.Random(1)
    for _ in range(2000):
        address = IPv4Address(rng.getrandbits(32))
        six_to_four = f"2002:{address.packed.hex(':', 2)}::1"
        for wrapped in (f"::ffff:{address}", f"64:ff9b::{address}", six_to_four):
            assert is_public(wrapped) == is_public(str(address))
