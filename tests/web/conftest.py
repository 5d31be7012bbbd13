import json
import shutil

import pytest

import enzyme
from tests.support.site import running_site
from tests.support.vaults import write_files

NOTES = {
    "Boat.md": "The dinghy is moored at Gull Creek, on buoy seven. #boat\n\n- [ ] Varnish the oars\n- [ ] Buy rope\n",
    "Sails.md": "The mainsail of the dinghy has a torn batten pocket. See [[Boat]]. #boat\n",
    "Mooring fees.md": "The harbour charges ninety pounds a year for a dinghy's buoy at the creek.\n",
    "Garden/Beans.md": "The runner beans were sown on the ninth of May, beside the shed. #garden\n",
    "Films/Alien.md": "---\nrating: 9\ntags: [film]\n---\nA crew is hunted.\n",
    "Films/Brazil.md": "---\nrating: 10\ntags: [film]\n---\nA clerk dreams.\n",
    "Films/Cube.md": "---\nrating: 8\ntags: [film]\n---\nRooms are trapped.\n",
    "Private/Diary.md": "The dinghy's padlock combination is quetzal.\n",
    ".enzyme/config.toml": 'exclude = ["Private"]\n',
}


@pytest.fixture(scope="session")
def web_vault(tmp_path_factory):
    vault = write_files(tmp_path_factory.mktemp("web") / "Notes", NOTES)
    enzyme.compile(vault, llm=False)
    return vault


@pytest.fixture(scope="module")
def shared_site(web_vault):
    with running_site(web_vault) as site:
        yield site


@pytest.fixture
def site(shared_site):
    """Its vault is shared between tests: one that changes a file uses `own_site`."""
    shared_site.script("The dinghy is moored at Gull Creek [1].")
    return shared_site


@pytest.fixture
def own_site(web_vault, tmp_path):
    with running_site(shutil.copytree(web_vault, tmp_path / "Notes")) as site:
        site.script("The dinghy is moored at Gull Creek [1].")
        yield site


@pytest.fixture
def open_in_obsidian():
    def write_workspace(site, path):
        """As Obsidian leaves it while its Web viewer, in the sidebar, has the focus."""
        viewer = {"id": "viewer", "type": "leaf", "state": {"type": "webviewer", "state": {"url": site.url}}}
        workspace = {"right": {"children": [viewer]}, "active": "viewer", "lastOpenFiles": [path]}
        write_files(site.workspace.owner, {".obsidian/workspace.json": json.dumps(workspace)})

    return write_workspace
