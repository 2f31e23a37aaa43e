"""How ``clinedu lab`` sets up JupyterLab's server."""

from typing import Any

from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager

from clinedu.documents.course import PAGE_OUTPUT


class Contents(AsyncLargeFileManager):
    """Opens a notebook without its saved widgets, which would show as errors once their kernel has gone."""

    async def get(self, *args: Any, **options: Any) -> Any:
        model = await super().get(*args, **options)
        if model["type"] == "notebook" and model["content"]:
            for output in (output for cell in model["content"]["cells"] for output in cell.get("outputs", ())):
                is_widget = "application/vnd.jupyter.widget-view+json" in output.get("data", {})
                if is_widget and PAGE_OUTPUT not in output["metadata"]:  # the page looks after itself
                    output["data"] = {"text/plain": "Run this cell to use the widget."}
        return model


class Kernels(AsyncMappingKernelManager):
    """Starts each Python kernel with the extension that lets a cell work alone."""

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        if options.get("kernel_name") in (None, "python3"):
            options["extra_arguments"] = ["--ext=clinedu.exercises.returning"]
        return await super().start_kernel(**options)
