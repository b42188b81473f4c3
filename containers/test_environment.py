"""Install the locked science libraries together with the test tools, and print where."""

from chirpcheck.errors import reported
from chirpcheck.hashing import content_key
from chirpcheck.launch.install.home import built, downloads, home
from chirpcheck.launch.install.locks import read_lock
from chirpcheck.launch.install.packages import install_environment

lock = read_lock("science") | read_lock("test")
folder = home() / f"test-{content_key(lock.model_dump())[:12]}"
with reported():
    print(built(folder, "the test tools", lambda prefix: install_environment(lock, prefix, downloads())))
