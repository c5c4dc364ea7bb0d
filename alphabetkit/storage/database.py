"""Chains together with the tracks that alphabets have made of them."""

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.components.tracks import encode_track


class Database:
    """Chains and their tracks. Keep one open to search it many times."""

    def __init__(self, chains: Chains) -> None:
        self.chains = chains
        self._tracks: dict[str, Array] = {}

    def track(self, alphabet: Alphabet, *, threads: int | None = None) -> Array:
        """The alphabet's track, encoded on first use."""
        if alphabet.fingerprint not in self._tracks:
            self._tracks[alphabet.fingerprint] = encode_track(alphabet, self.chains, threads=threads)
        return self._tracks[alphabet.fingerprint]

    def __len__(self) -> int:
        return len(self.chains)
