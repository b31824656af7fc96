' Starts Python through xlwings' DLL, with the command that was fixed when the add-in was built.
'
' xlwings' own VBA is left out on purpose. It takes settings from the active workbook and from a file beside it,
' puts the workbook's path into the command, and has public functions, such as RunPython, that run any code.
Option Explicit
Option Private Module

#If Win64 Then
    Private Const DLL_NAME As String = "xlwings64-{xlwings}.dll"
    Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "xlwings64-{xlwings}.dll" (ByRef result As Variant, ByVal commandLine As String, ByVal mode As Long) As Long
#Else
    Private Const DLL_NAME As String = "xlwings32-{xlwings}.dll"
    Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "xlwings32-{xlwings}.dll" (ByRef result As Variant, ByVal commandLine As String, ByVal mode As Long) As Long
#End If
Private Declare PtrSafe Function LoadLibraryA Lib "kernel32" (ByVal dllPath As String) As LongPtr

Private Const START_IF_NEEDED As Long = 1
Private Const SECONDS_BETWEEN_TRIES As Long = 30

Private serverCommand As String
Private hasFailed As Boolean
Private nextTry As Date

' The DLL keeps one server for each command, and starts it again if it has died.
Public Function XlfitServer() As Object
    Dim result As Variant
    ' Otherwise each cell of a workbook would wait for a Python that cannot start.
    If hasFailed Then
        If Now < nextTry Then Err.Raise vbObjectError
    End If

    If serverCommand = "" Then
        ' Loaded by its full path first, so that Windows never looks for the DLL in a workbook's folder.
        If LoadLibraryA(XlfitDllFolder() & "\" & DLL_NAME) = 0 Then GiveUp XlfitDllFolder() & "\" & DLL_NAME
        serverCommand = XlfitCommand()
    End If
    If XLPyDLLActivateAuto(result, serverCommand, START_IF_NEEDED) <> 0 Then GiveUp CStr(result)
    Set XlfitServer = result
End Function

Private Sub GiveUp(ByVal detail As String)
    If Application.Visible And Not hasFailed Then MsgBox XlfitNoPython() & vbLf & vbLf & detail, vbExclamation, "xlfit"
    hasFailed = True
    nextTry = DateAdd("s", SECONDS_BETWEEN_TRIES, Now)
    Err.Raise vbObjectError
End Sub
